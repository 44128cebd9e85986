"""What counts as a row, and what is ranked with what."""

from datetime import UTC, datetime

import pytest

import hbench
from support import benchmark_of, corpus, made_up, store, write_table

CONSTANT = "def __init__(self, node=1, other=0.5): self.node = node"
ANSWER = "return np.full(len(documents), self.node)"


@pytest.mark.slow
def test_runs_on_edited_data_are_ranked_apart_and_the_board_says_why(project):
    [old] = project.submit(project.plugin("old"))
    write_table(project.folder / "shop/test.csv", corpus([("Men", "Hats")], 3, seed=2))
    shown = project.run("submit", "majority", "-d", "shop").out
    assert "1 other run used different data" in shown
    assert old["fingerprint"][:8] in shown
    assert [row["method"] for row in project.rows()] == ["majority"]
    assert [row["method"] for row in project.rows("--fingerprint", old["fingerprint"][:8])] == [
        "old"
    ]


@pytest.mark.slow
def test_editing_an_imported_module_replaces_the_rows_runs(project):
    file = project.plugin("mine", predict="import helper; return [helper.NODE] * len(documents)")
    (project.folder / "helper.py").write_text("NODE = 0")
    old = project.submit(file, "--repeats", 2)
    (project.folder / "helper.py").write_text("NODE = 1")
    [new] = project.submit(file)
    [row] = project.rows()
    assert new["source_hash"] != old[0]["source_hash"]
    assert (old[0]["metrics"]["accuracy"], row["metrics"]["accuracy"], row["seeds"]) == (
        0,
        0.2,
        [0],
    )


@pytest.mark.slow
def test_parameters_in_any_order_or_spelt_out_are_one_row(project):
    file = project.plugin("mine", body=CONSTANT, predict=ANSWER)
    project.submit(file, "-p", "node=0", "-p", "other=2")
    project.submit(file, "-p", "other=2.0", "-p", "node=0")
    project.submit(file)
    project.submit(file, "-p", "node=1", "-p", "other=0.5")
    rows = [(row["id"], row["params"]) for row in project.rows()]
    assert rows == [(4, {}), (2, {"node": 0, "other": 2.0})]


def test_a_method_appears_only_on_the_data_sets_it_ran_on(project):
    project.submit("majority", "-d", "shop/train.csv")
    project.submit(project.plugin("mine"))
    [row] = project.rows(dataset="shop/train.csv")
    assert (row["method"], row["seeds"]) == ("majority", [0])
    assert {row["method"]: row["dataset"] for row in project.rows()} == {
        "majority": "shop",
        "mine": "shop",
    }


def test_a_row_is_the_mean_over_seeds_and_a_later_failure_does_not_erase_it(project, monkeypatch):
    file = project.plugin("lucky", fit="time.sleep(0.2); self.node = task.seed", predict=ANSWER)
    runs = hbench.submit(file, dataset="shop", repeats=2)
    hbench.submit(file, dataset="shop", timeout=0.01)
    ranked, failed = hbench.board("shop")
    assert [run.metrics["accuracy"] for run in runs] == [0, 0.2]
    assert ranked.run.metrics["accuracy"] == pytest.approx(0.1)
    assert (ranked.rank, failed.rank, failed.run.status) == (1, None, "timeout")
    monkeypatch.setenv("COLUMNS", "160")  # At 80 the name is folded.
    assert "lucky (2 seeds)" in repr(hbench.board("shop"))


@pytest.mark.slow
def test_a_grid_runs_on_validation_and_ties_share_a_rank(project):
    file = project.plugin("mine", body=CONSTANT, predict=ANSWER)
    project.submit(file, "--grid", "node=0,1", "--grid", "other=[1,2],null")
    assert project.rows() == []
    rows = project.rows("--split", "validation")
    assert [(row["rank"], row["params"].get("node", 1)) for row in rows] == [
        (1, 1),
        (1, 1),
        (3, 0),
        (3, 0),
    ]
    by_error = project.rows("--split", "validation", "--sort", "tree_error")
    assert by_error[0]["metrics"]["tree_error"] < by_error[-1]["metrics"]["tree_error"]
    assert "Did you mean 'macro_f'" in project.refusal("board", "--sort", "macro-f")


def test_costs_from_another_thread_count_are_marked_and_new_rows_highlighted(project):
    project.submit(project.plugin("mine"), "--threads", 1)
    lines = project.run("submit", "majority", "-d", "shop", "--threads", 2).out.splitlines()
    [new], [old] = ([line for line in lines if name in line] for name in ("majority", "mine"))
    assert ("»" in new, "*" in new) == (True, False)
    assert ("»" in old, "*" in old) == (False, True)


@pytest.mark.parametrize("date", ["9999-01-01T00:00:00+00:00", "0001-01-01T00:00+09:00", "soon"])
def test_a_run_with_an_impossible_date_is_as_new_as_its_storing(project, date):
    benchmark = benchmark_of(hbench.Taxonomy.from_paths([["a"], ["b"]]), [0, 1])

    def shown_after(code, created):
        outcome = made_up(benchmark, [0, 0], source_hash=code, created=created)
        store("leaderboard.db", benchmark, [outcome])
        return hbench.board("made-up")[0].run.source_hash

    assert shown_after("first", "2020-01-01T00:00:00+00:00") == "first"
    assert shown_after("same second", "2020-01-01T00:00:00+00:00") == "same second"
    assert shown_after("earlier", "2020-01-01T05:00:00+09:00") == "same second"
    assert shown_after("odd", date) == "odd"
    assert shown_after("now", datetime.now(UTC).isoformat()) == "now"


def test_a_rescued_run_on_older_data_does_not_bring_that_data_back(project):
    tree = hbench.Taxonomy.from_paths([["a"], ["b"]])
    for method, day in (("new", "2020-01-02"), ("old", "2020-01-01")):
        benchmark = benchmark_of(tree, [0, 1])
        store("leaderboard.db", benchmark, [made_up(benchmark, [0, 0], method=method, created=day)])
    assert [row.run.method for row in hbench.board("made-up")] == ["new"]
