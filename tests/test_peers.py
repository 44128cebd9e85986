import json
import os
import subprocess

import numpy as np
import pytest

from support import ROOT, WIDE, absent, corpus, write_table

PEERS = ["linear-svc", "hiclass", "omikuji", "napkinxc", "fasttext", "pecos"]
PEERS += ["sklearn-knn", "topn-centroid"]
DESCRIBED = """
from dataclasses import replace
import hbench

def described():
    train = [(f"seen{n} word{n}", [f"seen{n}"]) for n in range(4) for _ in range(3)]
    test = [(f"told{n} word{n + 4}", [f"told{n}"]) for n in range(4)]
    data = hbench.Dataset.from_texts(train=train, test=test)
    told = {path[0]: f"{text} " * 200 for text, path in test}
    return replace(data, descriptions=[told.get(name, "") for name in data.taxonomy.names])

hbench_datasets = hbench.hookimpl(lambda: {"described": described})
"""
ON_SETS = """
import json, tempfile
from itertools import combinations
from pathlib import Path
import numpy as np
import hbench, hbench_peers
from hbench.labels import matrix_of_sets
from hbench.text.counts import count_terms

pairs = list(combinations(range(14), 2))
sets = [*pairs * 4, (), (), (0, 1)]
texts = [" ".join(f"t{n}" for n in pair) for pair in pairs]
documents, blank, questions = count_terms([*texts * 4, "t0", "", ""], [""] * 14, texts)
tree = hbench.Taxonomy.from_paths([f"{n:02}"] for n in range(14))
task = hbench.Task(documents, matrix_of_sets(sets, 14), tree, blank, depth=12)
found = {}
for name, peer in hbench_peers.hbench_classifiers().items():
    if peer.multilabel:
        (fitted := peer(**{"epoch": 100} if name == "fasttext" else {})).fit(task)
        nodes = fitted.predict(questions).nodes  # The cut is learned before any save.
        if hasattr(peer, "save"):
            fitted.save(folder := Path(tempfile.mkdtemp()))
            assert (peer.load(folder).predict(questions).nodes[:, :2] >= 0).all()
        found[name] = nodes.shape[1], (np.sort(nodes[:, :2]) == pairs).all(axis=1).mean()
Path("found.json").write_text(json.dumps(found))
"""

pytestmark = pytest.mark.slow


@pytest.fixture
def programs():
    if not (folder := ROOT / ".venv-peers/bin").exists():
        absent("the peers are not installed: run `make peers`")
    return folder


@pytest.fixture
def accuracies(project, programs):
    def submit(dataset, *words):
        words = [programs / "hbench", "submit", *words, "-d", dataset, "--threads", "1", "--json"]
        result = subprocess.run(words, capture_output=True, env=os.environ | project.env)
        assert result.returncode == 0, result.stderr
        return {run["method"]: run["metrics"]["accuracy"] for run in json.loads(result.stdout)}

    return submit


def test_the_peers_learn_in_their_own_environment_and_write_to_the_same_board(project, accuracies):
    paths = [*WIDE[:8], ("z",), ("y", "x")]
    write_table(project.folder / "wide/train.csv", [*corpus(paths, 60, seed=0), ("?", ["z"])])
    write_table(project.folder / "wide/test.csv", [*corpus(paths, 5, seed=1), ("!", ["z"])])
    assert min(accuracies("wide", *PEERS).values()) > 0.8
    project.submit("majority", dataset="wide")
    assert {row["method"] for row in project.rows(dataset="wide")} == {*PEERS, "majority"}


def test_the_peers_learn_from_class_descriptions_as_our_methods_do(project, accuracies):
    project.install("described", DESCRIBED)
    others = [peer for peer in PEERS if peer != "fasttext"]
    found = accuracies("described", "svm", *others)
    found |= accuracies("described", "fasttext", "-p", "epoch=500", "-p", "loss=softmax")
    assert found == dict.fromkeys(["svm", *PEERS], 1)


def test_vectors_that_are_already_weighted_keep_their_meaning(project, accuracies):
    """Each class has its own term, whose weight is on either side of 1 / e."""
    rng = np.random.default_rng(0)
    (folder := project.folder / "weighted").mkdir()
    (folder / "cat_hier.txt").write_text("".join(f"9 {n}\n" for n in range(1, 5)))
    for split, least, most in (("train", 0.5, 0.9), ("test", 0.05, 0.3)):
        lines = (f"{n} {n}:{rng.uniform(least, most):.3f}\n" for n in [1, 2, 3, 4] * 10)
        (folder / f"{split}.txt").write_text("".join(lines))
    peers = [peer for peer in PEERS if peer != "fasttext"]
    assert accuracies("weighted", "svm", *peers) == dict.fromkeys(["svm", *peers], 1)


def test_the_peers_learn_sets_and_fill_the_depth(project, programs):
    environment = os.environ | {"TMPDIR": str(project.folder)}
    subprocess.run([programs / "python", "-c", ON_SETS], check=True, env=environment)
    found = json.loads((project.folder / "found.json").read_text())
    assert found == {peer: [12, 1] for peer in PEERS if peer != "hiclass"}
