"""The commands that work from stored runs, on runs whose choices are known."""

import csv
import json
import os
import pickle
import pty
import subprocess
from itertools import takewhile

import numpy as np
import pytest

import hbench
from support import HBENCH, benchmark_of, made_up, store

TREE = hbench.Taxonomy.from_paths([("A", "x"), ("A", "y"), ("B", "x"), ("B", "z", "deep")])
A, AX, AY, B, BX, BZ, DEEP = range(7)
TRUTH = np.repeat([AX, AY, BX, DEEP], 10)
DB = "leaderboard.db"


def right(count):
    return np.where(np.arange(len(TRUTH)) < count, TRUTH, A)


def put(*runs, name="made-up", **options):
    """Each run is (method, predictions, other fields)."""
    benchmark = benchmark_of(TREE, TRUTH, [0, 1, 2, 0, 3, 0, 40], **options)
    store(DB, benchmark, [made_up(benchmark, p, method=m, dataset=name, **f) for m, p, f in runs])


@pytest.fixture
def field(project):
    put(
        ("best", right(36), {"seconds": 9, "mb": 900}),
        ("quick", right(34), {"seconds": 1, "mb": 500}),
        ("slim", right(20), {"seconds": 5, "mb": 100}),
        ("beaten", right(19), {"seconds": 6, "mb": 600}),
        ("abroad", right(10), {"seconds": 0.1, "mb": 1, "processor": "Q"}),
    )
    return project


def test_rows_are_marked_as_tied_and_on_the_frontier(field):
    marks = [(row["tied"], row["frontier"]) for row in field.rows(dataset="made-up")]
    assert marks == [(True, True), (True, True), (False, True), (False, False), (False, None)]
    shown = field.run("board", "-d", "made-up").out
    assert all(part in shown for part in ("2≈† quick", "3 † slim", "4   beaten", "±.095"))


def test_filters_narrow_the_field_before_it_is_ranked(field):
    def ranks(*options):
        return {row["method"]: row["rank"] for row in field.rows(*options, dataset="made-up")}

    assert ranks("-m", "b*", "-m", "slim") == {"best": 1, "slim": 2, "beaten": 3}
    assert ranks("--max-seconds", 5, "--max-memory", 400) == {"slim": 1, "abroad": 2}
    assert "Did you mean 'quick'" in field.run("board", "-d", "made-up", "-m", "quik").out


def test_seeds_show_as_mean_and_spread_and_the_history_ranks_none(project):
    put(*[("m", right(n), {"seed": seed}) for seed, n in ((0, 4), (0, 20), (1, 28), (2, 36))])
    [row] = hbench.board("made-up")
    assert (row.run.metrics["accuracy"], row.spread) == pytest.approx((0.7, 0.2))
    assert row.test_runs == 4
    assert row.interval[1] - row.interval[0] > 0.4
    rows = project.rows("--history", dataset="made-up")
    assert [(row["id"], row["rank"]) for row in rows] == [(n, None) for n in (4, 3, 2, 1)]


def test_the_summary_ranks_only_methods_that_ran_everywhere(project):
    put(("a", right(30), {}), ("b", right(20), {}), ("once", right(40), {}), name="one")
    put(("a", right(10), {}), ("b", right(10), {}), name="two")
    put(("b", right(40), {}), name="two", classes=2)
    found = json.loads(project.run("summary", "--format", "json").out)
    assert [(m["method"], m["mean_rank"], m["scores"]) for m in found["methods"]] == [
        ("a", 1.25, {"one": 0.75, "two": 0.25}),
        ("b", 1.75, {"one": 0.5, "two": 0.25}),
        ("once", None, {"one": 1, "two": None}),
    ]
    best = {
        (each["dataset"], each["metric"]): (each["method"], each["score"]) for each in found["best"]
    }
    assert (best["one", "tree_error"], best["one", "h_f"]) == (("once", 0), ("once", 1))
    assert hbench.summary("one").methods[0].mean_rank == 1
    assert "Only methods that ran on every data set" in project.run("summary").out


def test_a_grid_pivots_into_the_studys_table(project):
    grid = [("flat", "use", 40), ("flat", "bert", 20), ("lcl", "bert", 40)]
    put(*[(m, right(n), {"params": {"vectorizer": v, "stem": True}}) for m, v, n in grid])
    options = "board", "-d", "made-up", "--pivot", "vectorizer"
    lines = project.run(*options, "--format", "markdown").out.splitlines()
    assert [lines[0], *lines[2:4]] == [
        "| Method | Models | use | bert |",
        "| flat | 1 | 1.000 / 1.000 | 0.500 / 0.533 |",
        "| lcl | 1 | - | 1.000 / 1.000 |",
    ]
    assert "All with stem=true" in project.run(*options).out
    rows = csv.DictReader(
        project.run(*options, "--cell", "accuracy", "--format", "csv").out.splitlines()
    )
    assert [row["accuracy"] for row in rows] == ["1.0", "0.5", "1.0"]
    assert "Did you mean 'vectorizer'" in project.refusal(*options[:-1], "vectoriser")


def test_show_says_where_paths_go_wrong(project):
    predicted = TRUTH.copy()
    predicted[[0, 1]], predicted[10], predicted[30:37] = BX, AX, BZ
    put(("m", predicted, {}))
    found = json.loads(project.run("show", "m", "--json").out)
    levels = [
        (each["documents"], each["accuracy"], each["first_wrong"]) for each in found["levels"]
    ]
    assert levels == [(40, 0.95, 2), (40, 0.925, 1), (10, 0.3, 7)]
    sizes = [(each["smallest"], each["largest"], each["f1"]) for each in found["sizes"]]
    expected = [(1, 1, 16 / 19), (2, 3, (18 / 19 + 20 / 22) / 2), (40, 40, 6 / 13)]
    assert np.array(sizes) == pytest.approx(np.array(expected))
    assert [(b["path"], b["accuracy"]) for b in found["branches"] if b["weak"]] == [
        (["B", "z", "deep"], 0.3)
    ]
    assert [(c["truth"], c["predicted"], c["documents"]) for c in found["confusions"][:2]] == [
        (["B", "z", "deep"], ["B", "z"], 7),
        (["A", "x"], ["B", "x"], 2),
    ]
    assert "B > z > deep" in repr(hbench.show(1))
    assert pickle.loads(pickle.dumps(hbench.show(1))).levels == hbench.show(1).levels


@pytest.mark.slow
def test_show_quotes_misfiled_documents_and_a_failures_log(project):
    project.submit("majority", project.plugin("bad", fit="print('last words'); 1 / 0"), code=1)
    for confusion in hbench.show("majority").confusions:
        assert all(text.startswith("".join(confusion.truth).lower()) for text in confusion.examples)
        assert confusion.examples
    shown = project.run("show", 2).out
    assert all(part in shown for part in ("Failed (error)", "last words", "ZeroDivisionError"))
    assert "hbench show 2" in project.refusal("compare", 1, 2)
    project.env["HBENCH_CACHE"] = str(project.folder / "empty")
    assert "For example documents" in project.run("show", 1).out
    assert '"womenshoes' in project.run("show", 1, "-d", "shop").out


def test_compare_tests_each_metric_and_finds_each_sides_branches(project):
    put(("a", right(30), {}), ("b", np.where(np.arange(40) < 2, A, TRUTH), {}))
    found = json.loads(project.run("compare", "a", 2, "--json").out)
    accuracy = found["metrics"]["accuracy"]
    assert (accuracy["difference"], accuracy["p_value"]) == pytest.approx((-0.2, 158 / 4096))
    assert accuracy["interval"][1] < 0 < found["metrics"]["tree_error"]["interval"][0]
    assert found["first_wins"] == [
        {"path": ["A", "x"], "titles": ["A", "x"], "documents": 10, "first": 1, "second": 0.8}
    ]
    assert [win["path"] for win in found["second_wins"]] == [["B", "z", "deep"]]
    assert {gap.p_value for gap in hbench.compare(1, 1).metrics.values()} == {1}
    put(("c", right(30), {}), name="other")
    assert "different data" in project.refusal("compare", 1, 3)
    assert "not been run on the same data" in project.refusal("compare", "a", "c")


def test_a_name_means_one_row_or_is_refused(project):
    put(*[("m", right(n), {"params": {"C": n}}) for n in (10, 20)], ("pair", right(5), {}))
    assert "2 (m C=20)" in project.refusal("show", "m")
    assert hbench.show("m C=10").row.run.id == 1
    assert "Did you mean 'pair'" in project.refusal("show", "pear")
    for absent in ("99", "9" * 30):
        assert "has no run" in project.refusal("show", absent)
    assert hbench.compare("svm", "pecos").second.run.source == "reference"


def test_remove_asks_first_and_leaves_the_count_of_test_runs(project):
    put(("m", right(10), {}), ("m", right(20), {}), ("m", right(30), {"params": {"C": 2}}))

    def answering(answer):
        process = project.start("remove", "m", stdin=subprocess.PIPE)
        assert "Remove 2 runs for good?" in process.communicate(answer)[1]
        return process.returncode, [row.run.id for row in hbench.board("made-up", history=True)]

    assert answering("n\n") == answering("") == (1, [3, 2, 1])
    assert "has no run '9'" in project.refusal("remove", 3, 9, "--yes")
    assert answering("y\n") == (0, [3])
    assert hbench.board("made-up")[0].test_runs == 3


@pytest.mark.parametrize("kind", ["sizes", "time", "memory", "scaling", "progress"])
def test_each_plot_draws_in_the_terminal(field, kind):
    put(("best", right(40), {"seconds": 2, "created": "2026-03-01T00:00:00+00:00"}), classes=2)
    lines = repr(hbench.plot(kind, dataset="made-up")).splitlines()
    assert any("a" in line and "│" in line for line in lines)
    assert any(line.startswith("a best") for line in lines)


def test_the_best_score_over_time_is_a_mean_of_seeds(project):
    runs = [("a", 20, 0), ("b", 40, 0), ("b", 8, 1), ("b", 0, 2)]
    days = [f"2026-01-0{day}T00:00:00+00:00" for day in range(1, 5)]
    put(
        *[(m, right(n), {"seed": s, "created": d}) for (m, n, s), d in zip(runs, days, strict=True)]
    )
    series = hbench.plot("progress", dataset="made-up").series
    found = [(each.name, [y for _, y in each.points[::2]]) for each in series]
    assert found == [("a", [0.5]), ("b", [1, 0.6]), ("a", [0.5])]


def test_a_plot_is_saved_in_the_format_of_its_name(field):
    for name, start in {"p.svg": b"<svg", "p.png": b"\x89PNG", "p.pdf": b"%PDF"}.items():
        hbench.plot("time", name, dataset="made-up")
        assert (field.folder / name).read_bytes().startswith(start)
    assert ".svg, .png, .pdf" in field.refusal("plot", "time", "-d", "made-up", "-o", DB)
    assert "two sizes" in field.refusal("plot", "scaling", "-d", "made-up")


@pytest.mark.parametrize("kind", ["time", "memory", "progress"])
def test_the_axis_of_a_plot_whose_scores_are_all_equal_reads_that_score(project, kind):
    benchmark = benchmark_of(TREE, [AX] * 100)
    store(DB, benchmark, [made_up(benchmark, [AX] * 73 + [A] * 27, method=m) for m in "ab"])
    assert "0.730┤" in repr(hbench.plot(kind, dataset="made-up"))
    hbench.plot(kind, "p.svg", dataset="made-up")
    assert ">0.73</text>" in (project.folder / "p.svg").read_text()


def test_colour_is_for_terminals_that_want_it(field):
    def on_a_terminal(**variables):
        reader, writer = pty.openpty()
        environment = os.environ | {"TERM": "xterm-256color", "NO_COLOR": ""} | variables
        command = [HBENCH, "plot", "time", "-d", "made-up"]
        with (
            subprocess.Popen(command, stdout=writer, env=environment),
            os.fdopen(reader, "rb") as screen,
        ):
            os.close(writer)
            return b"".join(takewhile(lambda line: b"Left out" not in line, screen))

    assert b"\x1b[94m" in on_a_terminal()
    assert b"\x1b[9" not in on_a_terminal(NO_COLOR="1")
    assert "\x1b" not in field.run("show", "best").out


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("hbench co", "compare"),
        ("hbench submit lcp", "lcpn"),
        ("hbench board -d icd10-", "icd10-large"),
    ],
)
def test_the_shell_completes_commands_methods_and_data_sets(project, line, offered):
    project.env |= {"_HBENCH_COMPLETE": "complete_bash", "COMP_WORDS": line}
    project.env["COMP_CWORD"] = str(line.count(" "))
    assert project.run().out.split() == [offered]
