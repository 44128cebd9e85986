"""Finding plugins, and checking what is asked of them."""

import json
import subprocess
import sys

import pytest

import hbench
from hbench import UsageError
from hbench.discovery.parameters import checked, describe_signature
from support import LSHTC_TASK2, plugin_source

DATASET_PLUGIN = """
import pathlib
import hbench

def pets():
    print("chatter")
    word = pathlib.Path("word").read_text()
    train = [("purrs", ["Cat"]), ("meows", ["Cat"]), ("barks", ["Dog"])]
    return hbench.Dataset.from_texts(train=train, test=[("hi", [word])])

@hbench.hookimpl
def hbench_datasets():
    return {"pets": pets}
"""


@pytest.mark.slow
def test_broken_and_clashing_plugins_are_named_and_the_others_work(project):
    project.install("raises", "raise ImportError('no torch')")
    project.install("crashes", "import ctypes; ctypes.string_at(0)")
    project.install("first", plugin_source("twin"))
    project.install("second", plugin_source("twin"))
    project.install("sound", plugin_source("fine"))

    warnings = project.run("submit", "fine", "majority", "-d", "shop").err
    for named in ("raises", "no torch", "crashes", "'twin' is claimed by first", "second"):
        assert named in warnings
    origins = {row["method"]: (row["package"], row["version"]) for row in project.rows()}
    assert origins["fine"] == ("sound", "1.2")
    assert "first (of first 1.2) and second" in project.refusal("submit", "twin", "-d", "shop")
    assert "no torch" in project.refusal("submit", "raises", "-d", "shop")


def test_a_plugin_cannot_take_over_a_bundled_name(project):
    assert "Rename" in project.refusal("submit", project.plugin("majority"), "-d", "shop")
    project.install("usurper", plugin_source("majority"))
    assert "usurper" in project.refusal("submit", "majority", "-d", "shop")


@pytest.mark.parametrize("files", [("m.v1.py", "m.v2.py"), ("a/m.py", "b/m.py")], ids=" ".join)
@pytest.mark.slow
def test_models_of_two_files_each_run_their_own_code_in_one_process(project, files):
    for place, name in enumerate(files):
        file = project.folder / name
        file.parent.mkdir(exist_ok=True)
        (file.parent / "helper.py").write_text(f"PLACE = {place}")
        chosen = "helper.PLACE" if "/" in name else place
        answer = f"return [self.classes[{chosen}]] * len(documents)"
        fit = "self.classes = np.unique(task.labels)"
        file.write_text(plugin_source("m", top="import helper", fit=fit, predict=answer))
        hbench.train(name, f"{place}.hb", dataset="shop", threads=1, quiet=True)
    program = """
import hbench
models = [hbench.Model(name, trust=True) for name in ("0.hb", "1.hb", "0.hb")]
for model in models:
    print(model.predict(["w1 w2 menhats1"])[0][0][0])
"""
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    first, second, again = output.splitlines()
    assert first == again != second


def test_a_plugins_data_set_is_never_stale(project):
    project.install("zoo", DATASET_PLUGIN)
    for word, accuracy in (("Cat", 1), ("Dog", 0)):
        (project.folder / "word").write_text(word)
        [run] = project.submit("majority", dataset="pets")
        assert (run["dataset"], run["metrics"]["accuracy"]) == ("pets", accuracy)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["majorty"], "Did you mean 'majority'"),
        (["missing.py"], "no file missing.py"),
        (["empty.py"], "registers no method"),
        (["broken.py"], "SyntaxError"),
        (["majority", "--param", "C=1"], "no parameter 'C'"),
        (["majority", "--param", "C"], "KEY=VALUE"),
        (["majority", "--timeout", "0"], "--timeout must be above 0"),
        (["majority", "--seed", "-1"], "--seed"),
        (["majority", "-d", "icd11"], "Did you mean 'icd10'"),
        (["majority", "-d", "no/where"], "no file or folder"),
        (["majority", "-d", "."], "no training split"),
        (["majority", "--db", "no/where.db"], "Cannot use the board"),
    ],
    ids=str,
)
@pytest.mark.slow
def test_a_mistake_gets_one_message_before_anything_runs(project, arguments, message):
    (project.folder / "empty.py").write_text("")
    (project.folder / "broken.py").write_text("def (")
    refusal = project.refusal("submit", *arguments, "-d", "shop")
    assert message in refusal.splitlines()[-1]
    assert refusal.count("Error: ") == 1 + (message == "SyntaxError")
    assert not (project.folder / "leaderboard.db").exists()


def test_needs_are_checked_before_the_run(project, shared):
    file = project.plugin("reader", body="needs = {'texts'}")
    assert "reader needs texts" in project.refusal("submit", file, "-d", shared / LSHTC_TASK2)
    assert project.submit(file)[0]["status"] == "ok"


def constructor(
    size: int, C: float = 1.0, k: int | None = 5, rate=0.5, shape=(1, 2), on: bool = True
):
    pass


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"C": 1, "k": 5.0, "shape": [1, 2], "on": True}, "{'size': 1}"),
        ({"rate": 2, "k": None, "C": 2}, "{'C': 2.0, 'k': None, 'rate': 2.0, 'size': 1}"),
    ],
)
def test_parameters_have_one_spelling(given, expected):
    assert repr(checked("m", describe_signature(constructor), given | {"size": 1})) == expected


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "needs a value for size"),
        ({"size": "big"}, 'must be a whole number, not "big"'),
        ({"size": 1, "on": "no"}, "must be true or false"),
        ({"size": 1, "C": float("nan")}, "must be a JSON value"),
        ({"size": 1, "rte": 1}, "Did you mean 'rate'"),
    ],
)
def test_bad_parameters_are_refused(given, message):
    with pytest.raises(UsageError, match=message):
        checked("m", describe_signature(constructor), given)


def test_the_list_shows_each_kind_and_why_one_is_broken(project):
    vectoriser = (
        "import hbench\nhbench_vectorizers = hbench.hookimpl(lambda: {'bag': type('B', (), {})})"
    )
    project.install("bags", vectoriser)
    project.install("raises", "raise ImportError('no torch')")
    entries = {entry["name"]: entry for entry in json.loads(project.run("plugins", "--json").out)}
    kinds = [entries[name]["kind"] for name in ("svm", "icd10", "bag", "raises")]
    assert kinds == ["method", "data set", "vectoriser", "broken"]
    assert (entries["bag"]["package"], entries["raises"]["fault"]) == (
        "bags 1.2",
        "ImportError: no torch",
    )
    shown = project.run("plugins", "pa").out
    assert all(part in shown for part in ("epochs", "a whole number", "Crammer"))
    assert "Did you mean 'hsvm'" in project.refusal("plugins", "hsvn")
