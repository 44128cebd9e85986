import json
import pickle
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from unittest.mock import MagicMock

import numpy as np
import pytest

import hbench
from hbench.workers import meter
from model_files import contents, written
from support import LSHTC_TASK2, SHOP, STRATEGIES, corpus, in_memory, ranking, require, write_table

SLOW_ENCODER = """
import time, zlib
import numpy as np
import hbench

class Slow:
    cache = {cache!r}
    needs = {{"texts"}}

    def __init__(self, width: int = 64):
        self.width = width

    def fit(self, task):
        print("fitted")
        time.sleep(0.3)

    def warm_up(self):
        time.sleep(0.01)

    def transform(self, documents):
        print(f"encoded {{len(documents)}}")
        held = b"x" * 300 * 2**20
        time.sleep(0.02 * len(documents))
        rows = np.zeros((len(documents), self.width))
        for row, text in enumerate(documents.texts):
            for word in text.split():
                rows[row, zlib.crc32(word.encode()) % self.width] += 1
        return rows

@hbench.hookimpl
def hbench_vectorizers():
    return {{"slow": Slow}}
"""
MEANINGS = {
    ("Animals", "Pets"): ["a puppy barks", "the cat purrs", "feed my hamster", "kittens sleep"],
    ("Money", "Banks"): ["open an account", "a mortgage rate", "pay the loan", "credit overdraft"],
    ("Money", "Shares"): ["stocks fell", "the nasdaq index", "dividend yield", "equity traders"],
}


def logs(runs):
    return [run["log"].split("\n")[:-1] for run in runs]


@pytest.mark.slow
def test_a_frozen_encoder_reads_each_text_once_and_every_run_pays(project):
    project.install("slow", SLOW_ENCODER.format(cache="frozen"))
    first, second = project.submit("flat", "lcpn", "-p", "vectorizer=slow")
    assert logs([first, second]) == [["fitted", "encoded 40", "encoded 20"], ["fitted"]]
    assert second["metrics"]["accuracy"] > 0.8
    for phase, least in (("fit", 1.1), ("predict", 0.4)):
        assert least < second[phase]["seconds"] == pytest.approx(first[phase]["seconds"], abs=0.5)
        assert second[phase]["peak_mb"] == pytest.approx(first[phase]["peak_mb"], rel=0.1)
        assert second[phase]["peak_mb"] > second[phase]["before_mb"] + 290

    write_table(project.folder / "shop/test.csv", [*corpus(SHOP, 4, seed=1), ("new", ["Toys"])])
    runs = project.submit("flat", "-p", "vectorizer=slow", "--seed", 1)
    runs += project.submit("flat", "-p", "vectorizer=slow", "-p", "vectorizer.width=8")
    assert logs(runs) == [["fitted", "encoded 1"], ["fitted", "encoded 40", "encoded 21"]]


@pytest.mark.slow
def test_a_fitted_encoder_is_reused_only_for_the_same_data_seed_and_code(project):
    file = project.folder / "slow.py"
    file.write_text(SLOW_ENCODER.format(cache="fitted"))
    afresh = ["fitted", "encoded 40", "encoded 20"]
    runs = project.submit("flat", "lcl", "-p", "vectorizer=slow.py", "--repeats", 2)
    assert logs(runs) == [afresh, afresh, ["fitted"], ["fitted"]]
    assert runs[-1]["fit"]["seconds"] > 1.1

    write_table(project.folder / "shop/train.csv", corpus(SHOP, 8, seed=5))
    assert logs(project.submit("flat", "-p", "vectorizer=slow.py")) == [afresh]
    file.write_text(file.read_text() + "# Edited.\n")
    [edited] = project.submit("flat", "-p", "vectorizer=slow.py")
    assert logs([edited]) == [afresh]
    assert edited["source_hash"] != runs[0]["source_hash"]


STORABLE_ENCODER = """
import dataclasses, os
import numpy as np
import hbench

{mark}
@dataclasses.dataclass
class Random:
    table: {kind} = hbench.state()
    cache = "fitted"

    def fit(self, task):
        print("fitted", {reads})
        self.table = np.random.default_rng().random((len(task.documents.vocabulary), 32))

    def transform(self, documents):
        return documents.counts @ self.table

@hbench.hookimpl
def hbench_vectorizers():
    return {{"random": Random}}
"""


@pytest.mark.parametrize(
    ("mark", "kind", "reads", "fits"),
    [
        ("@hbench.storable('random')", "hbench.Dense", "", 1),
        ("@hbench.storable('random')", "hbench.Dense", "task.validation", 2),
        ("@hbench.storable('random')", "hbench.Pickled", "", 2),
        ("", "object", "", 2),
    ],
)
def test_only_a_storable_fit_is_cached_and_no_fit_gets_anothers_vectors(
    project, monkeypatch, capsys, mark, kind, reads, fits
):
    monkeypatch.setenv("HBENCH_CACHE", str(project.folder / "cache"))
    monkeypatch.setattr(meter, "_running", [MagicMock(recording=lambda: nullcontext(spent))])
    Path("random_table.py").write_text(STORABLE_ENCODER.format(mark=mark, kind=kind, reads=reads))
    task, questions, _ = in_memory(corpus(SHOP, 3, 0), corpus(SHOP, 1, 1))
    for _ in range(2):
        vectorize = hbench.Vectorizer("random_table.py").fit(task)
        assert vectorize.transform(questions) == pytest.approx(vectorize.inner.transform(questions))
    assert capsys.readouterr().out.count("fitted") == fits


def spent():
    return meter.Expense(1.0, 1.0, 1.0, None, [])


class Touches:
    def __reduce__(self):
        return open, (str(Path("ran").absolute()), "w")


@pytest.mark.slow
def test_a_pickle_in_a_shared_cache_is_never_loaded(project):
    project.env["HBENCH_CACHE"] = str(project.folder / "cache")
    marks = {"mark": "@hbench.storable('random')", "kind": "hbench.Dense", "reads": ""}
    project.install("random_table", STORABLE_ENCODER.format(**marks))
    project.submit("flat", "-p", "vectorizer=random")
    [fitted] = project.folder.glob("cache/vectors/*/fitted.zip")
    members = contents(fitted) | {"0.pickle": pickle.dumps(Touches())}
    members["state.json"]["vectorizer"] = {"tag": "$pickle", "member": "0.pickle"}
    written(members, fitted)
    for shard in fitted.parent.glob("*.npz"):
        np.savez(shard, digests=np.array([Touches()]))
    assert logs(project.submit("flat", "-p", "vectorizer=random")) == [["fitted"]]
    assert not Path("ran").exists()


def test_one_that_needs_texts_is_refused_before_any_run(project, shared):
    project.install("slow", SLOW_ENCODER.format(cache=None))
    refusal = project.refusal("submit", "lcl", "-p", "vectorizer=slow", "-d", shared / LSHTC_TASK2)
    assert "lcl vectorizer=slow needs texts" in refusal


def test_without_the_extra_the_rest_works_and_neural_parts_say_how_to_install_it(project):
    (project.folder / "site-packages").mkdir()
    hidden = dict.fromkeys(["torch", "gensim", "sentence_transformers"])
    script = f"import sys; sys.modules.update({hidden})"
    (project.folder / "site-packages/sitecustomize.py").write_text(script)
    assert project.submit("lcpn")[0]["status"] == "ok"
    for param in ("learner=mlp", "vectorizer=bert", "vectorizer=fasttext"):
        assert "pip install '.[neural]'" in project.refusal("submit", "lcn", "-p", param)


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("dense", [True, False])
def test_the_linear_learner_takes_signed_vectors(project, classes, strategy, dense):
    (project.folder / f"signed{dense}.py").write_text(f"""
import hbench
from sklearn.feature_extraction.text import HashingVectorizer
class Signed:
    def fit(self, task): pass
    def transform(self, documents):
        found = HashingVectorizer(n_features=512).transform(documents.texts)
        return found.toarray() + 3 if {dense} else found
@hbench.hookimpl
def hbench_vectorizers(): return {{"signed": Signed}}
""")
    paths = [(str(n % 3), f"x{n}x") for n in range(70)]
    task, questions, truth = in_memory(corpus(paths, 5, seed=0), corpus(paths, 2, seed=1))
    answer = ranking(classes[strategy](vectorizer=f"signed{dense}.py"), task, questions)
    assert (answer.nodes[:, 0] == truth).mean() > 0.8


def test_fasttext_repeats_for_a_seed_and_knows_unseen_words_by_their_letters():
    require("gensim", "neural")
    task, questions, _ = in_memory(corpus(SHOP, 30, 0), [("menhatsx", ["A"]), ("", ["A"])])
    part = {"name": "fasttext", "buckets": 5000, "size": 20, "epochs": 30}
    fitted = [hbench.Vectorizer(part).fit(replace(task, seed=seed)) for seed in (0, 0, 1)]
    first, again, other = (each.transform(questions) for each in fitted)
    assert first.tolist() == again.tolist() != other.tolist()
    assert np.linalg.norm(first, axis=1) == pytest.approx([1, 0], abs=1e-5)


@pytest.mark.slow
def test_fasttext_reads_the_users_vectors_and_notices_new_ones(project):
    require("gensim", "neural")
    options = ["flat", "-p", "vectorizer=fasttext", "-p", "vectorizer.vectors=words.vec"]
    topics = ["".join(path).lower() for path in SHOP]
    accuracies = []
    for vectors in (np.eye(5), np.ones((5, 5))):
        rows = zip(topics, vectors, strict=True)
        lines = [f"{t}{n} {' '.join(map(str, row))}" for t, row in rows for n in range(4)]
        (project.folder / "words.vec").write_text("\n".join(["20 5", *lines]))
        accuracies.append(project.submit(*options)[0]["metrics"]["accuracy"])
    assert accuracies == [1, 0.2]


@pytest.mark.slow
def test_a_real_encoder_sorts_by_meaning_and_its_model_needs_no_trust(project):
    require("sentence_transformers", "neural")
    write_table(project.folder / "few.csv", [(t, p) for p, ts in MEANINGS.items() for t in ts])
    parts = ["-p", "vectorizer=minilm", "-p", "learner=mlp"]
    project.run("train", "global", "-d", "few.csv", "-o", "model.hb", *parts)
    (project.folder / "new.txt").write_text("dogs\nsavings deposit\nwall street rally\n")
    project.run("predict", "model.hb", "new.txt", "-o", "out.jsonl")
    rows = map(json.loads, (project.folder / "out.jsonl").read_text().splitlines())
    assert [row["path"] for row in rows] == [" > ".join(path) for path in MEANINGS]


@pytest.mark.slow
def test_a_model_folders_own_code_runs_only_when_trusted(project):
    require("sentence_transformers", "neural")
    (folder := project.folder / "encoder").mkdir()
    (folder / "modules.json").write_text('[{"idx": 0, "name": "0", "path": "", "type": "own.X"}]')
    (folder / "own.py").write_text(f"open({str(project.folder / 'ran')!r}, 'w')")
    [run] = project.submit("flat", "-p", "vectorizer=encoder", code=1)
    assert "trust_remote_code" in run["error"]
    assert not (project.folder / "ran").exists()
