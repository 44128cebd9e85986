PYTHON ?= python3
SHARED ?= ../shared
METHODS = blend svm centroid knn-nb pa hsvm majority
STRATEGIES = flat lcn lcpn lcl global
BIN = .venv/bin
PEERS = .venv-peers/bin
LOWEST = build/lowest
# HiClass and LinearSVC take too long on icd10-large.
FAST_PEERS = pecos omikuji napkinxc fasttext sklearn-knn topn-centroid
REBUILD = $(PEERS)/hbench submit --threads 2 --no-reference --db build/leaderboard.db

.PHONY: run test test-slow test-lowest lint leaderboard benchmark benchmark-sets peers extras

run: .venv/.run
	@mkdir -p build
	$(BIN)/hbench submit $(METHODS) --db build/run.db

test: .venv/.dev
	$(BIN)/pytest -n 2 -m 'not slow'

test-slow: .venv/.dev
	$(BIN)/pytest -n 2 -m slow

test-lowest: $(LOWEST)/.ready
	$(LOWEST)/bin/pytest -n 2 $(patsubst %,tests/test_%.py,main_job preprocessing sklearn text graphs line_formats cut)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Rebuilds the tracked board, and replaces it only if every run succeeds.
leaderboard: peers
	@mkdir -p build && rm -f build/leaderboard.db
	$(REBUILD) --all -d icd10
	$(REBUILD) $(METHODS) $(STRATEGIES) poly-svm two-level-svm ooz online knn echo $(FAST_PEERS) -d icd10-large
	$(REBUILD) --all -d hpo
	mv build/leaderboard.db leaderboard.db

benchmark: peers build/shaped/.ready build/plain/.ready
	$(PEERS)/python benchmarks/speed.py $(SHARED)/data/wordnet build/shaped/Task1_* build/plain/bin
	$(PEERS)/python benchmarks/threads.py build/shaped/Task1_* $(SHARED)/data/wordnet

# The board is kept, so a second call makes only the runs whose code or data has changed.
benchmark-sets: peers
	@mkdir -p build
	$(PEERS)/python benchmarks/sets.py --db build/sets.db hpo $(addprefix $(SHARED)/data/,reuters biotools codiesp pubmed-mesh)

peers: .venv-peers/.ready

extras: .venv/.dev
	$(BIN)/pip install --quiet -e '.[neural,cluster,postgres,ontologies]' $(TORCH)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "hbench needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet -e '.[hpo]'
	@touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet -e '.[dev,hpo]'
	@touch $@ .venv/.run

# PECOS needs older NumPy and SciPy, so the peers get an environment of their own.
.venv-peers/.ready: pyproject.toml plugins/peers/pyproject.toml
	$(PYTHON) -m venv .venv-peers
	$(PEERS)/pip install --quiet -e '.[hpo]' -e 'plugins/peers[pecos,hiclass,omikuji,napkinxc,fasttext,topn-centroid]'
	$(PEERS)/pip install --quiet --no-deps libpecos==1.2.8
	@touch $@

# The oldest release of each direct dependency, held there while the tests' own tools are added.
# The neural extra is left out: PyPI's old PyTorch for Linux brings gigabytes of CUDA.
$(LOWEST)/.ready: pyproject.toml | .venv/.dev
	rm -rf $(LOWEST) && $(PYTHON) -m venv --without-pip $(LOWEST)
	$(BIN)/uv pip install -q -p $(LOWEST) --resolution lowest-direct -e '.[cluster,hpo,postgres,ontologies]'
	$(BIN)/uv pip freeze -q -p $(LOWEST) --exclude-editable > $(LOWEST)/versions.txt
	$(BIN)/uv pip install -q -p $(LOWEST) -c $(LOWEST)/versions.txt pytest pytest-xdist hypothesis pandas
	@touch $@

# Start-up is timed as users have it: other packages change what both sides import.
build/plain/.ready: pyproject.toml
	$(PYTHON) -m venv build/plain
	build/plain/bin/pip install --quiet -e .
	@touch $@

build/shaped/.ready: | .venv/.run
	$(BIN)/python $(SHARED)/tools/make_lshtc_shaped.py build/shaped
	@touch $@
