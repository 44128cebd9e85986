"""train and predict."""

import csv
import io
import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout

import numpy as np
import pandas as pd
import polars as pl
import pytest

import hbench
from support import LSHTC_TASK2, SHOP, corpus

NOISY = "print('thinking', file=sys.stdout)\nreturn np.zeros(len(documents), int)"
TEXTS = ["toys0 toys1", "", "menhats1 menhats2"]


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_from_a_spreadsheet_to_predictions(project):
    rows = [(*text.split(" ", 1), " > ".join(path)) for text, path in corpus(SHOP, 30, seed=0)]
    pd.DataFrame(rows, columns=["Title", "Description", "Category"]).to_excel("p.xlsx", index=False)
    assert "'Title', 'Description'" in project.run("submit", "svm", "-d", "p.xlsx").err
    trained = project.run("train", "svm", "-d", "p.xlsx", "-o", "m.hb", "-p", "ngrams=2").out
    assert "trained on 150 documents" in trained

    new = 'sku;description;title;path\n=1+1;"menhats1\nmenhats2";;-5\n007;;toys0 toys1;x\n'
    (project.folder / "new.csv").write_text(new, encoding="utf-8-sig")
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
    assert "not a model" in project.refusal("train", "majority", "-d", "p.xlsx", "-o", "half.csv")


def test_a_model_of_vectors_predicts_lshtc_lines(project, shared):
    task = shared / LSHTC_TASK2
    hbench.train("centroid", "m.hb", dataset=task)
    assert hbench.predict("m.hb", task / "test.txt", "out.csv") == 1858
    lines = [row["path"] for row in table((project.folder / "out.csv").read_text())]
    (project.folder / "answers.txt").write_text("\n".join(lines))
    assert hbench.score("answers.txt", task)["accuracy"] > 0.39


@pytest.mark.slow
def test_a_third_partys_model_needs_trust_and_a_failure_writes_nothing(project):
    file = project.plugin("mine", fit="print(task.documents.texts)", predict=NOISY)
    project.run("train", file, "-d", "shop", "-o", "m.hb")
    assert "--trust" in project.refusal("predict", "m.hb", "shop/test.csv")
    assert len(table(project.run("predict", "m.hb", "shop/test.csv", "--trust").out)) == 20
    failed = project.run(
        "train", project.plugin("bad", fit="1 / 0"), "-d", "shop", "-o", "x.hb", code=1
    )
    assert "ZeroDivisionError" in failed.err
    assert not (project.folder / "x.hb").exists()


def test_train_writes_over_none_of_its_inputs(project):
    file = project.plugin("mine")
    for own in (file, "shop/train.csv", "shop/test.csv"):
        before = (project.folder / own).read_bytes()
        with pytest.raises(hbench.UsageError, match="also an input"):
            hbench.train(file, own, dataset="shop")
        assert (project.folder / own).read_bytes() == before


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """Its text is in two columns, and it is preprocessed."""
    path = tmp_path_factory.mktemp("model") / "m.hb"
    frames = {
        name: pd.DataFrame(
            [(*text.split(" ", 1), " > ".join(label)) for text, label in corpus(SHOP, 20, seed)],
            columns=["title", "description", "path"],
        )
        for seed, name in enumerate(["train", "validation"])
    }
    hbench.train("svm", path, dataset=frames, params={"stem": True}, threads=1)
    return path


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA])
@pytest.mark.parametrize("container", [list, iter, pd.Series, lambda x: np.array(x, object)])
def test_a_missing_text_is_an_empty_document(saved, gap, container):
    model = hbench.Model(saved)
    assert model.predict(container([text or gap for text in TEXTS])) == model.predict(TEXTS)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frame_gets_an_answer_for_each_row_from_the_models_columns(saved, frame):
    model = hbench.Model(saved)
    columns = {"description": ["toys1", None, "menhats2"], "title": ["toys0", None, "menhats1"]}
    assert model.predict(frame({"note": ["womenshoes1"] * 3} | columns)) == model.predict(TEXTS)
    assert model.predict(frame(columns)[:0]) == []
    with pytest.raises(hbench.UsageError, match="'title', 'description'"):
        model.predict(frame({"title": TEXTS}))
    with pytest.raises(hbench.UsageError, match="list of texts"):
        model.predict(columns)


def test_a_used_model_pickles_and_needs_no_file_in_another_process(saved, tmp_path):
    (tmp_path / "m.hb").write_bytes(saved.read_bytes())
    model = hbench.Model(tmp_path / "m.hb")
    expected, pickled = model.predict(TEXTS), pickle.dumps(model)
    del model
    (tmp_path / "m.hb").unlink()
    code = f"import pickle, sys; print(pickle.load(sys.stdin.buffer).predict({TEXTS}))"
    done = subprocess.run([sys.executable, "-c", code], input=pickled, capture_output=True)
    assert done.stdout.decode().strip() == str(expected), done.stderr


def test_threads_share_a_model_and_standard_output_is_left_alone(project):
    predict = """
        sys.stdout.write("here")
        self.busy = getattr(self, "busy", 0) + 1
        time.sleep(0.005)
        self.busy -= 1
        assert not self.busy
        return np.array([len(text) % 3 for text in documents.texts])
    """
    splits = {name: corpus(SHOP, 4, seed=0) for name in ("train", "validation")}
    file = project.plugin("mine", predict=predict)
    hbench.train(file, "m.hb", dataset=hbench.Dataset.from_texts(**splits), threads=1)
    model, batches = hbench.Model("m.hb", trust=True), [[text] for text, _ in splits["train"]]
    with redirect_stdout(io.StringIO()) as output, ThreadPoolExecutor(4) as pool:
        found = list(pool.map(model.predict, batches))
        assert sys.stdout is output
    assert output.getvalue() == "here" * len(batches)
    assert found == list(map(model.predict, batches))
