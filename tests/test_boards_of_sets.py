"""Stored runs on sets of labels, whose choices are known."""

import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import f1_score

import hbench
from hbench.analysis.significance import difference, jackknife
from hbench.labels import Predictions, label_matrix, matrix_of_sets
from hbench.store import queries
from hbench.store.database import Database
from support import benchmark_of, made_up, rewritten, store

TREE = hbench.Taxonomy.from_paths([("A", "x"), ("A", "y"), ("B", "x"), ("B", "z")])
A, AX, AY, B, BX, BZ = range(6)
DB = "leaderboard.db"


def sets(*kinds):
    """Ten documents of each kind."""
    return matrix_of_sets((kind for kind in kinds for _ in range(10)), len(TREE))


def ranked(*kinds):
    ranking = [[*kind, -1, -1, -1][:3] for kind in kinds]
    return Predictions(sets(*kinds), np.repeat(ranking, 10, axis=0))


TRUTH = sets([AX, BX], [AX, AY], [BZ], [AX, BX, BZ])
BROAD = ranked([AX, BX, AY], [AX, BZ], [BZ, AY], [AX, BX])  # 6 of 9 right, and no whole set.
NARROW = Predictions(sets([AX], [], [BZ], [AX]))  # 3 of 3 right, and one whole set.


@pytest.fixture
def benchmark(project):
    benchmark = benchmark_of(TREE, TRUTH, [0, 40, 2, 0, 3, 1])
    runs = {"narrow": NARROW, "broad": BROAD}
    store(DB, benchmark, [made_up(benchmark, p, method=m) for m, p in runs.items()])
    return benchmark


def noisy(truth, flips, rng):
    flipped = truth.toarray().astype(bool) ^ (rng.random(truth.shape) < flips)
    return matrix_of_sets(map(np.flatnonzero, flipped), truth.shape[1])


def test_sets_come_back_as_they_were_stored(db):
    benchmark = benchmark_of(TREE, TRUTH)
    given = [BROAD, NARROW, Predictions(sets([], [], [], []))]
    runs = store(db, benchmark, [made_up(benchmark, each, validation="v") for each in given])
    assert queries.load_runs(Database(db), benchmark.fingerprint) == runs
    assert (queries.load_benchmark(Database(db), benchmark.fingerprint).truth != TRUTH).nnz == 0
    found = queries.load_predictions(Database(db), [run.uuid for run in runs])
    for run, each in zip(runs, given, strict=True):
        assert np.array_equal(found[run.uuid].chosen.toarray(), each.chosen.toarray())
        assert np.array_equal(found[run.uuid].ranking, each.ranking)


def test_a_board_of_sets_is_judged_by_micro_f_unless_another_is_named(project, benchmark):
    for board in (hbench.board("made-up"), hbench.board("made-up", sort="peak_mb")):
        assert [(row.run.method, row.tied) for row in board] == [("broad", True), ("narrow", False)]
        assert np.mean(board[0].interval) == pytest.approx(12 / 17)
        assert board[0].interval == hbench.show("broad").intervals["micro_f"]
    exact = hbench.board("made-up", sort="accuracy")[0]
    assert exact.run.method == "narrow"
    wilson = stats.binomtest(10, 40).proportion_ci(method="wilson")
    assert exact.interval == pytest.approx(tuple(wilson))
    lines = project.run("board", "-d", "made-up").out.splitlines()
    assert lines[2].split()[:6] == ["#", "Method", "F", "95%", "F", "hF"]
    assert "P@1" in lines[2]
    assert max(map(len, lines)) <= 80
    assert hbench.plot("time", dataset="made-up").y.title == "micro_f"
    store(DB, benchmark, [made_up(benchmark, BROAD, params={"C": 1})])
    [cell] = hbench.pivot("C", "made-up").as_records()
    assert cell["micro_f"] == pytest.approx(12 / 17)


def test_a_summary_ranks_boards_of_both_kinds_together(benchmark):
    single = benchmark_of(TREE, [AX, AY])
    runs = {"narrow": [AX, AY], "broad": [AX, AX]}
    store(DB, single, [made_up(single, p, method=m, dataset="one") for m, p in runs.items()])

    def ranks(**options):
        methods = hbench.summary(**options).as_dict()["methods"]
        return {each["method"]: (each["mean_rank"], each["scores"]) for each in methods}

    assert ranks() == {
        "broad": (1.5, {"made-up": pytest.approx(12 / 17), "one": 0.5}),
        "narrow": (1.5, {"made-up": pytest.approx(6 / 11), "one": 1}),
    }
    assert ranks(sort="tree_error") == {
        "narrow": (1, {"made-up": None, "one": 0}),
        "broad": (2, {"made-up": None, "one": 1}),
    }
    assert "micro_f is accuracy" in repr(hbench.summary())
    assert hbench.summary("one").metric == "accuracy"


def test_no_best_is_named_for_a_metric_that_older_runs_lack(benchmark):
    def metrics():
        return {each.metric for each in hbench.summary().best}

    before, older = metrics(), made_up(benchmark, BROAD)
    del older.run.metrics["h_macro_f1"]
    store(DB, benchmark, [older])
    assert before - metrics() == {"h_macro_f1"}


def test_show_says_which_labels_are_missed_and_which_added(benchmark):
    found = json.loads(json.dumps(hbench.show("broad").as_dict()))

    def listed(part, *fields):
        return [("".join(each["path"]), *(each[name] for name in fields)) for each in found[part]]

    assert listed("missed", "documents", "out_of") == [("Ay", 10, 10), ("Bz", 10, 20)]
    assert listed("added", "documents", "out_of") == [("Ay", 20, 20), ("Bz", 10, 20)]
    assert [(c["truth"], c["predicted"]) for c in found["confusions"]] == [(["A", "y"], ["B", "z"])]
    assert found["labels_per_document"] == {"true": 2, "chosen": 2.25}
    assert [(each["documents"], each["f1"]) for each in found["sizes"]] == [
        (20, 0.5),
        (30, 0.5),
        (30, 1),
    ]
    assert listed("branches", "precision", "recall", "weak") == [
        ("A", 0.6, 0.75, False),
        ("Ay", 0, 0, True),
        ("B", 0.75, 0.75, False),
        ("Bz", 0.5, 0.5, True),
    ]
    assert "most often added wrongly" in repr(hbench.show("broad"))


def test_compare_finds_the_branches_where_each_has_the_higher_f1(benchmark):
    found = hbench.compare("broad", "narrow")
    assert found.metrics["micro_f"].difference == pytest.approx(12 / 17 - 6 / 11)
    assert "p_at_1" not in found.metrics
    wins = found.first_wins + found.second_wins
    assert [win.path for win in wins] == [("B", "x"), ("A", "x"), ("B", "z")]
    for win in wins:
        true, *sides = (
            each[:, TREE.node(win.path)].toarray() for each in (TRUTH, BROAD.chosen, NARROW.chosen)
        )
        assert [win.first, win.second] == pytest.approx([f1_score(true, each) for each in sides])
    assert "Where B has the higher F1" in repr(found)


def test_a_bundle_of_sets_is_scored_again_and_a_damaged_one_refused(project, benchmark):
    sent = hbench.export_runs("b.zip")
    with zipfile.ZipFile("b.zip") as archive:
        assert json.loads(archive.read("hbench-bundle.json"))["format"] == 2
    store("other.db", benchmark, [made_up(benchmark, BROAD)])
    damage = [
        {"0.sets.i32": lambda ids: ids[:-4]},
        {"0.sets.i32": lambda ids: b"\x7f" * len(ids)},
        {"0.sizes.i32": lambda sizes: sizes + bytes(4)},
        {"1.i32": lambda ranking: bytes(len(ranking))},
        {"hbench-bundle.json": lambda index: index.replace(b'"nodes": 6', b'"nodes": 7')},
    ]
    for changes in damage:
        (project.folder / "bad.zip").write_bytes(rewritten("b.zip", changes))
        with pytest.raises(hbench.UsageError, match="damaged"):
            hbench.import_runs("bad.zip", db="other.db")
    added, _ = hbench.import_runs("b.zip", db="other.db")
    assert [run.metrics for run in added] == [run.metrics for run in sent]


def test_a_row_never_mixes_runs_that_read_different_validation_data(benchmark):
    used = enumerate([None, "old", "new", "new"])
    runs = [made_up(benchmark, BROAD, seed=seed, validation=each) for seed, each in used]
    failed = replace(runs[0].run, uuid="f", seed=4, status="timeout", metrics={})
    store(DB, benchmark, [*runs, runs[0]._replace(run=failed, predictions=None)])
    rows = hbench.board("made-up", methods="m")
    assert [[run.seed for run in row.runs] for row in rows] == [[2, 3], [4]]


def test_micro_f_has_the_bootstraps_interval_and_copies_do_not_narrow_it():
    rng = np.random.default_rng(0)
    truth = label_matrix(rng.integers(6, size=(300, 2)), 6)
    chosen = noisy(truth, 0.15, rng)

    def interval(rows):
        benchmark = replace(benchmark_of(TREE, truth[rows]), originals=rows)
        run, predicted = made_up(benchmark, Predictions(chosen[rows]))
        return jackknife(benchmark, [run], [predicted], ["micro_f"])["micro_f"].interval()

    counts = [each.getnnz(axis=1) for each in (truth.multiply(chosen), truth, chosen)]
    expected = stats.bootstrap(
        counts,
        lambda hits, true, given, axis: 2 * hits.sum(axis) / (true + given).sum(axis),
        paired=True,
        method="basic",
        random_state=rng,
    )
    once = interval(np.arange(300))
    assert once == pytest.approx(expected.confidence_interval, abs=0.002)
    assert interval(np.tile(np.arange(300), 3)) == pytest.approx(once)


def test_equal_methods_differ_in_micro_f_about_one_time_in_twenty():
    rng = np.random.default_rng(0)
    benchmark = benchmark_of(TREE, label_matrix(rng.integers(6, size=(100, 2)), 6))
    samples = []
    for _ in range(60):
        run, predicted = made_up(benchmark, Predictions(noisy(benchmark.truth, 0.15, rng)))
        samples.append(jackknife(benchmark, [run], [predicted], ["micro_f"])["micro_f"])
    claims = [difference(a, b).p_value < 0.05 for n, a in enumerate(samples) for b in samples[:n]]
    assert 0.01 < np.mean(claims) < 0.1
