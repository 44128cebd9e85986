"""train and predict."""

import csv
import io
import json
import subprocess

import numpy as np
import pandas as pd
import pytest

import hbench
from support import LSHTC_TASK2, METHODS, ROOT, SHOP, corpus, rewritten

FIXTURES = ROOT / "tests/fixtures/format-1"


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_from_a_spreadsheet_to_predictions(project):
    rows = [(*text.split(" ", 1), " > ".join(path)) for text, path in corpus(SHOP, 30, seed=0)]
    pd.DataFrame(rows, columns=["Title", "Description", "Category"]).to_excel("p.xlsx", index=False)
    assert "'Title', 'Description'" in project.run("submit", "svm", "-d", "p.xlsx").err
    trained = project.run("train", "svm", "-d", "p.xlsx", "-o", "m.hb", "-p", "ngrams=2").out
    assert "trained on 150 documents" in trained

    new = 'sku;description;title;path\n=1+1;"menhats1\nmenhats2";;-5\n007;;toys0 toys1;x\n'
    (project.folder / "new.csv").write_text(new, encoding="utf-16")
    hat, toy = table(project.run("predict", "m.hb", "new.csv", "--top", 2).out)
    assert (hat["sku"], hat["description"], hat["path"]) == ("'=1+1", "menhats1\nmenhats2", "-5")
    assert (toy["sku"], toy["predicted_path"], hat["predicted_path"]) == (
        "007",
        "Toys",
        "Men > Hats",
    )
    assert 1 >= float(hat["predicted_confidence"]) > 0.5 > float(hat["predicted_confidence_2"])

    project.run("predict", "m.hb", "new.csv", "-o", "out.jsonl")
    assert json.loads((project.folder / "out.jsonl").read_text().splitlines()[0])["sku"] == "=1+1"
    piped = project.start("predict", "m.hb", "-", stdin=subprocess.PIPE).communicate("toys1\n\nx\n")
    assert [row["text"] for row in table(piped[0])] == ["toys1", "", "x"]

    (project.folder / "half.csv").write_text("title,sku\ntoys0,1\n")
    assert "model reads 'Title', 'Description'" in project.refusal("predict", "m.hb", "half.csv")
    (project.folder / "new.csv").write_text(new + "too;short\n")
    assert "line 5" in project.refusal("predict", "m.hb", "new.csv", "-o", "out.jsonl")
    assert len((project.folder / "out.jsonl").read_text().splitlines()) == 2
    assert "not a model" in project.refusal("train", "majority", "-d", "p.xlsx", "-o", "p.xlsx")


@pytest.mark.parametrize("name", ["dbpedia-sample", "clinc150"])
def test_confidences_hold_on_the_test_split_and_backing_off_keeps_them(project, shared, name):
    hbench.train("svm", "m.hb", dataset=shared / "data" / name)
    test, model = pd.read_csv(shared / "data" / name / "test.csv"), hbench.Model("m.hb")
    texts, truth = list(test.pop("text")), list(test.itertuples(index=False, name=None))

    def right(min_confidence):
        found = zip(model.predict(texts, min_confidence=min_confidence), truth, strict=True)
        return [p.path == true[: len(p.path)] for [p], true in found if (p.confidence or 0) >= 0.9]

    sure, backed_off = right(0), right(0.9)
    assert min(np.mean(sure), np.mean(backed_off)) >= 0.9
    assert len(truth) / 2 < len(sure) < len(backed_off)


def test_a_model_of_vectors_predicts_lshtc_lines(project, shared):
    task = shared / LSHTC_TASK2
    hbench.train("centroid", "m.hb", dataset=task)
    assert hbench.predict("m.hb", task / "test.txt", "out.csv") == 1858
    lines = [row["path"] for row in table((project.folder / "out.csv").read_text())]
    (project.folder / "answers.txt").write_text("\n".join(lines))
    assert hbench.score("answers.txt", task)["accuracy"] > 0.39


def test_a_third_partys_model_needs_trust_and_a_failure_writes_nothing(project):
    file = project.plugin("mine", fit="print(task.documents.texts)")
    project.run("train", file, "-d", "shop", "-o", "m.hb")
    assert "--trust" in project.refusal("predict", "m.hb", "shop/test.csv")
    assert len(table(project.run("predict", "m.hb", "shop/test.csv", "--trust").out)) == 20
    failed = project.run(
        "train", project.plugin("bad", fit="1 / 0"), "-d", "shop", "-o", "x.hb", code=1
    )
    assert "ZeroDivisionError" in failed.err
    assert not (project.folder / "x.hb").exists()


def foreign_class(state):
    popen = json.dumps({"class": ["subprocess", "Popen"], "state": {}})
    return rewritten(io.BytesIO(state), {"state.json": lambda _: popen})


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model/state.zip": foreign_class}, "not one of hbench's own classes"),
        ({"model/state.zip": lambda state: state[:500]}, "damaged"),
        (
            {"hbench-model.json": lambda text: text.replace(b'"format": 1', b'"format": 99')},
            "newer",
        ),
    ],
)
def test_a_foreign_damaged_or_newer_model_is_refused(tmp_path, changes, message):
    (tmp_path / "m.hb").write_bytes(rewritten(FIXTURES / "svm.hb", changes))
    with pytest.raises(hbench.UsageError, match=message):
        hbench.Model(tmp_path / "m.hb")


@pytest.mark.parametrize("method", METHODS)
def test_models_of_the_first_format_still_open(method):
    predictions = hbench.Model(FIXTURES / f"{method}.hb").predict(
        [t for t, _ in corpus(SHOP, 1, 7)]
    )
    assert [best.path for [best] in predictions] == SHOP
