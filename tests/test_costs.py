"""Whose costs are marked, and who may be on the frontier."""

import shutil
from dataclasses import replace

import pytest

import hbench
from hbench.api.board_reader import BoardReader
from hbench.records import Cost
from support import ROOT, benchmark_of, made_up, store

TREE = hbench.Taxonomy.from_paths([["a"], ["b"]])
DB = "leaderboard.db"


def beside_a_slow_rival(seconds=0.01, model_bytes=10, **parts):
    benchmark = benchmark_of(TREE, [0, 1])
    fit = replace(Cost(seconds, seconds, 50, 0, 0, 0, 0), **parts)
    mine = made_up(benchmark, [0, 1], 0, 50, method="mine", fit=fit, model_bytes=model_bytes)
    store(DB, benchmark, [mine, made_up(benchmark, [0, 1], 1000, method="rival")])
    return hbench.board("made-up")


def test_a_run_that_waited_for_a_core_is_marked_and_off_the_frontier(project):
    mine, rival = board = beside_a_slow_rival(15.8, waited_seconds=13.1)
    assert (mine.cost_caveats, mine.frontier, rival.frontier) == (("waited",), None, True)
    for shown in (repr(board), repr(hbench.compare(1, 2)), hbench.report().read_text()):
        assert "~15.8s" in shown
        assert "Waited for a core" in shown
    assert "13.1s waiting" in " ".join(repr(hbench.show("mine")).split())


def test_much_work_off_the_clock_is_shown_and_off_the_frontier(project):
    mine, rival = beside_a_slow_rival(io_seconds=3.3, own_off_clock_seconds=3.2)
    assert (mine.cost_caveats, mine.frontier, rival.frontier) == (("off_clock",), None, True)
    assert "mine (+3.20s off the clock)" in hbench.report().read_text()
    assert [each.name for each in hbench.plot("time", dataset="made-up").series] == ["rival"]


@pytest.mark.parametrize(
    "costs",
    [
        {"import_seconds": 30, "compile_seconds": 20, "io_seconds": 10},
        {"model_bytes": 2**30, "io_seconds": 9, "own_off_clock_seconds": 9},
        {"seconds": 100, "own_off_clock_seconds": 5, "waited_seconds": 5},
        {"seconds": 0.06, "waited_seconds": 0.05},
    ],
)
def test_libraries_large_models_and_slight_waits_are_ordinary(project, costs):
    mine, _ = beside_a_slow_rival(**costs)
    assert (mine.comparable_costs, mine.frontier) == (True, True)


def test_reference_costs_are_marked_beside_ones_own_even_on_the_same_processor(project):
    alone = hbench.board("icd10")
    assert any(row.frontier for row in alone)
    theirs = alone[0].run
    benchmark = BoardReader(None, reference=True).benchmark(theirs.fingerprint)
    same = {"processor": theirs.processor, "threads": theirs.threads, "dataset": "icd10"}
    store(DB, benchmark, [made_up(benchmark, benchmark.truth * 0, 900, 9000, **same)])
    board = hbench.board("icd10")
    marks = {(row.run.source, row.cost_caveats[:1], row.frontier) for row in board}
    assert marks == {("local", (), True), ("reference", ("reference",), None)}
    assert "* Reference costs" in repr(board)
    assert "* Reference costs" in repr(hbench.compare("svm", "m"))


def test_the_tracked_board_has_a_frontier_as_ones_own(project):
    shutil.copy(ROOT / DB, project.folder)
    board = hbench.board("icd10")
    assert {row.run.source for row in board} == {"local"}
    assert sum(bool(row.frontier) for row in board) > 1
    assert not [row for row in board if "off_clock" in row.cost_caveats]
