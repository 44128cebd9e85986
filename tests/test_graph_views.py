"""Boards of taxonomies with titles and several parents, and rows that lack a metric."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hbench
from hbench.analysis.branches import top_branches, under_each_node
from support import benchmark_of, made_up, store

DB = "leaderboard.db"
TITLES = "Lungs", "Infections", "Asthma", "Pneumonia", "Measles"
GRAPH = hbench.Taxonomy(("C1", "C2", "C3", "C4", "C5"), [-1, -1, 0, 0, 1], TITLES, [[3, 1]])
TRUTH = np.repeat([2, 3, 4], 10)


def put_graph():
    benchmark = benchmark_of(GRAPH, TRUTH)
    answers = {"good": TRUTH, "bad": np.where(TRUTH == 3, 2, TRUTH)}
    store(DB, benchmark, [made_up(benchmark, p, method=m) for m, p in answers.items()])


@given(st.integers(0, 1000))
def test_a_branch_holds_each_document_once_by_any_parent(seed):
    rng = np.random.default_rng(seed)
    parents = [sorted(set(rng.integers(n, size=rng.integers(3)))) if n else [] for n in range(12)]
    extra = [(node, parent) for node, each in enumerate(parents) for parent in each[1:]]
    first = [each[0] if each else -1 for each in parents]
    graph = hbench.Taxonomy(tuple("abcdefghijkl"), first, extra_edges=extra)
    above = []
    for node, each in enumerate(parents):
        above.append({node}.union(*(above[parent] for parent in each)))
    truth, values, scores = rng.integers(12, size=30), rng.normal(size=30), rng.normal(size=12)
    expected = [values[[node in above[label] for label in truth]].sum() for node in range(12)]
    assert under_each_node(graph, truth, values) == pytest.approx(expected)
    wanted = []
    for node in np.argsort(-scores):
        if scores[node] > 0 and not any(node in above[n] or n in above[node] for n in wanted):
            wanted.append(node)
    assert top_branches(graph, scores, 3) == wanted[:3]


def test_people_read_titles_and_programs_get_both(project):
    put_graph()
    shown, compared = hbench.show("bad"), hbench.compare("good", "bad")
    for text in map(repr, (shown, compared)):
        assert "Lungs > Pneumonia" in text
        assert "C4" not in text
    [confusion], [win] = shown.as_dict()["confusions"], compared.as_dict()["first_wins"]
    assert (confusion["truth"], confusion["predicted_titles"]) == (
        ("C1", "C4"),
        ("Lungs", "Asthma"),
    )
    assert (win["path"], win["titles"]) == (("C1", "C4"), ("Lungs", "Pneumonia"))
    assert [(b.titles[-1], b.documents) for b in shown.branches] == [
        ("Lungs", 20),
        ("Pneumonia", 10),
    ]


def test_a_graph_has_no_levels_or_tree_error_and_says_so_when_sorted_by_it(project):
    put_graph()
    assert "By level" not in repr(hbench.show("bad"))
    assert "Tree" not in repr(hbench.board("made-up"))
    for found in (hbench.board("made-up", sort="tree_error"), hbench.summary(sort="tree_error")):
        assert "no row has it" in " ".join(repr(found).split())
    assert "no row has it" in hbench.report(sort="tree_error").read_text()
    with pytest.raises(hbench.UsageError, match="no row has it"):
        hbench.plot("time", dataset="made-up", metric="tree_error")


def test_a_row_from_before_a_metric_is_listed_unranked(project):
    put_graph()
    benchmark = replace(benchmark_of(GRAPH, TRUTH), fingerprint=hbench.board("made-up").fingerprint)
    old = made_up(benchmark, TRUTH, method="old")
    del old.run.metrics["h_macro_f1"]
    store(DB, benchmark, [old, made_up(benchmark, TRUTH, method="old", seed=1)])
    board = hbench.board("made-up", sort="h_macro_f1")
    assert [(row.run.method, row.rank) for row in board] == [("good", 1), ("bad", 2), ("old", None)]
    assert "1 of 3 rows lack it" in repr(board)
    assert "h_macro_f1" not in hbench.compare("good", "old").metrics
    assert "h_macro_f1" not in repr(hbench.show("old"))
    assert len(hbench.summary(sort="h_macro_f1").methods) == 2
    assert "old" in hbench.report(sort="h_macro_f1").read_text()
