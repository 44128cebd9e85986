import json
import time

import pytest

import hbench

TUNABLE = """
tuning_grid = {"skill": [0, 1, 2], "nap": [0]}
def __init__(self, skill: int = 0, nap: float = 0): self.skill, self.nap = skill, nap
"""
# Skill 1 reads the class off the first word; the others always answer node 0.
FIT = """
time.sleep(self.nap)
self.nodes = {t.split()[0][:-1]: int(n) for t, n in zip(task.documents.texts, task.labels)}
"""
PREDICT = "return [self.nodes[t.split()[0][:-1]] * (self.skill == 1) for t in documents.texts]"


def test_the_winner_on_validation_is_scored_once_on_test(project):
    file = project.plugin("mine", body=TUNABLE, fit=FIT, predict=PREDICT)
    tuned = json.loads(
        project.run("tune", file, "-d", "shop", "--metric", "tree_error", "--json").out
    )
    assert (tuned["params"], tuned["tried"], tuned["settings"]) == ({"skill": 1}, 3, 3)
    assert [run["split"] for run in tuned["validation"]] == ["validation"] * 3
    [row] = project.rows("--history")
    assert (row["uuid"], row["test_runs"]) == (tuned["test"]["uuid"], 1)

    shown = project.run("tune", file, "-d", "shop", "--resume").out
    assert "Chose mine skill=1, of 3 settings scored out of 3" in shown
    assert len(project.rows("--history")) == 1


@pytest.mark.slow
def test_the_budget_cuts_the_search_short_and_stores_no_cut_run(project):
    file = project.plugin("mine", body=TUNABLE, fit=FIT, predict=PREDICT)
    start = time.monotonic()
    tuned = hbench.tune(file, dataset="shop", grid={"nap": [200, 0]}, budget=6)
    assert time.monotonic() - start < 100
    assert (tuned.params, tuned.tried, tuned.settings) == ({}, 1, 2)
    assert len(hbench.board("shop", split="validation", history=True)) == 1

    late = project.run("tune", file, "-d", "shop", "-p", "nap=200", "--budget", 0.5, code=1)
    assert "Raise --budget" in late.err
    assert len(hbench.board("shop", history=True)) == 1


def test_without_a_grid_there_is_nothing_to_tune(project):
    assert "--grid" in project.refusal("tune", "majority", "-d", "shop")
