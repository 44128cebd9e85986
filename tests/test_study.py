"""--all, --classes, scale and the published results."""

import csv
import json
from itertools import product

import numpy as np
import pytest

import hbench
from hbench.api.sources import find_problem
from hbench.data.problem import TASK_FILE, load_task
from support import METHODS, WIDE, corpus, plugin_source, write_table


@pytest.mark.slow
def test_all_runs_what_suits_and_says_what_it_left_out(project, shared):
    project.install("reader", plugin_source("reader", body="needs = {'texts'}"))
    project.install("fussy", plugin_source("fussy", body="def __init__(self, key): pass"))
    [task] = (shared / "data/lshtc1-small").glob("Task4*")
    result = project.run("submit", "--all", "-d", task, "--json")
    runs = json.loads(result.out)
    assert {run["method"] for run in runs} == {*METHODS, "majority"}
    assert runs[0]["dataset"] == "lshtc1-small/Task4 (trained on validation.txt)"
    assert "Left out: reader needs texts" in result.err
    assert "Left out: fussy needs a value for key" in result.err


def test_subsets_are_nested_and_keep_their_documents_under_a_pruned_tree(project):
    rows = corpus(WIDE, 3, seed=0)
    write_table(project.folder / "wide/train.csv", rows)
    write_table(project.folder / "wide/test.csv", corpus(WIDE, 1, seed=1))

    def subset(count):
        problem = find_problem("wide/", "test", count)
        task = load_task(problem.folder / TASK_FILE)
        paths = list(map(task.taxonomy.path, task.labels))
        assert list(zip(task.documents.texts, paths, strict=True)) == [
            r for r in rows if r[1] in paths
        ]
        assert task.taxonomy == hbench.Taxonomy.from_paths(paths)
        assert len(set(paths)) == len(problem.benchmark.truth) == count
        return set(paths)

    assert subset(5) < subset(20) < subset(48)
    with pytest.raises(hbench.UsageError, match="only 48 classes"):
        subset(49)


def test_a_subset_is_a_board_of_its_own(project):
    project.submit("majority")
    assert (
        "shop with 2 classes" in project.run("submit", "majority", "-d", "shop", "--classes", 2).out
    )
    [whole], [part] = project.rows(), project.rows("--classes", 2)
    assert (whole["metrics"]["accuracy"], part["metrics"]["accuracy"]) == (0.2, 0.5)
    assert (whole["classes"], part["classes"]) == (None, 2)


@pytest.mark.slow
def test_scale_finds_the_exponent_and_draws_it(project):
    paths = list(product("abcd", map(str, range(100))))
    write_table(project.folder / "big/train.csv", corpus(paths, 1, seed=0))
    write_table(project.folder / "big/test.csv", corpus(paths, 1, seed=1))
    file = project.plugin("square", fit="self.held = b'x' * 2000 * len(task.labels) ** 2")
    [growth] = json.loads(project.run("scale", file, "-d", "big", "--json").out)
    assert growth["classes"] == [100, 400]
    small, large = growth["costs"]["fit_mb"]
    assert large - small == pytest.approx(2000 * (400**2 - 100**2) / 2**20, rel=0.1)
    assert growth["exponents"]["fit_mb"] == pytest.approx(np.log(large / small) / np.log(4))
    shown = project.run("scale", "majority", "-d", "big").out
    assert all(part in shown for part in ("Predict memory", "exponent", "against classes"))


def lshtc_large(folder, task, features):
    """The large set's tree and vocabulary sizes, with two documents."""
    (folder / f"Task{task}_x").mkdir(parents=True)
    (folder / "cat_hier.txt").write_text("".join(f"1 {leaf}\n" for leaf in range(2, 12_296)))
    terms = " ".join(f"{term}:1" for term in range(1, features + 1))
    for name, line in {"train": f"2 {terms}", "validation": "2 1:1", "test": "0 1:1"}.items():
        (folder / f"Task{task}_x/{name}.txt").write_text(line)
    return folder / f"Task{task}_x"


@pytest.mark.parametrize(
    ("task", "features", "figure"),
    [(1, 347_255, "0.467632"), (4, 368_113, "0.504759"), (2, 71_322, None), (1, 403_594, None)],
    ids=["task 1", "task 4", "task 2 measures something else", "a lookalike"],
)
@pytest.mark.slow
def test_published_results_appear_under_the_matching_board_only(project, task, features, figure):
    folder = lshtc_large(project.folder / "download", task, features)
    shown = project.run("submit", "majority", "-d", folder, "--split", "validation").out
    measured, _, published = shown.partition("Published")
    assert "majority" in measured
    assert bool(published) == bool(figure)
    if figure:
        assert figure in published
        assert "hidden test split" in published


def test_published_results_need_no_data(project):
    for name in ("table", "markdown", "latex", "json"):
        shown = project.run("board", "--published", "--format", name).out
        assert all(part in shown for part in ("alpaca", "Ostapets", "75482", "fasttext", "2009"))
    rows = csv.DictReader(project.run("board", "--published", "--format", "csv").out.splitlines())
    assert next(rows)["accuracy"] == "0.467632"
