"""From a file to a board, a model and its answers, through every library that hbench depends on.

`make test-lowest` runs this with the oldest release of each that pyproject.toml allows.
"""

import json

import pandas as pd
import pytest

from servers import Cluster
from support import SHOP, corpus

pytestmark = pytest.mark.slow

PREPROCESSING = ["clean=true", "stop_words=true", "lemmatize=true", "stem=true", "ngrams=2"]
OPTIONS = [word for setting in PREPROCESSING for word in ("-p", setting)]


def frame(each, seed):
    rows = [(text, " > ".join(path)) for text, path in corpus(SHOP, each, seed)]
    return pd.DataFrame(rows, columns=["text", "path"])


def test_methods_are_scored_ranked_and_published(project, db):
    project.submit("blend", "lcpn", "majority")
    project.submit("svm", *OPTIONS)
    ranked = [(row["method"], row["metrics"]["accuracy"]) for row in project.rows()]
    assert sorted(ranked) == [("blend", 1), ("lcpn", 1), ("majority", 0.2), ("svm", 1)]
    assert "blend" in project.run("board", "-d", "shop").out
    assert "class size" in project.run("plot", "sizes", "-d", "shop").out
    project.run("report", "-o", "report.html")
    assert "data:image/svg+xml" in (project.folder / "report.html").read_text(encoding="utf-8")
    project.run("export", "-o", "runs.zip")
    project.run("import", "runs.zip", "--db", "theirs.db")
    assert len(project.rows("--db", "theirs.db")) == 4


@pytest.mark.parametrize(("method", "file"), [("svm", "shop.xlsx"), ("blend", "shop.parquet")])
def test_a_model_is_trained_on_a_file_and_answers(project, method, file):
    training, new = frame(12, seed=0), frame(2, seed=1)
    (training.to_excel if file.endswith("xlsx") else training.to_parquet)(file, index=False)
    new[["text"]].to_csv("new.csv", index=False)
    project.run("train", method, "-d", file, "-o", "model.hb", *OPTIONS)
    project.run("predict", "model.hb", "new.csv", "-o", "answers.jsonl")
    lines = (project.folder / "answers.jsonl").read_text().splitlines()
    assert [json.loads(line)["path"] for line in lines] == new["path"].tolist()


def test_the_default_data_set_is_built(project):
    [run] = project.submit("centroid", dataset="icd10")
    assert run["metrics"]["accuracy"] > 0.5


def test_a_cluster_makes_a_run(project):
    with Cluster(project.folder / "cluster") as cluster:
        cluster.add_workers(1)
        [run] = project.submit("centroid", "--scheduler", cluster.address)
    assert run["metrics"]["accuracy"] == 1


def test_help_is_shown(project):
    assert "--dataset" in project.run("submit", "--help").out
