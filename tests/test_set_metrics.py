"""Scores of sets of labels and on graphs, against scikit-learn and networkx."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_matrix
from sklearn import metrics as sk

from hbench import Taxonomy, evaluate, metrics

seeds = st.integers(0, 10_000)
OF_TREES = {"tree_error", "lca_precision", "lca_recall", "lca_f", "level_accuracy"}


def random_graph(rng, nodes=9):
    """A taxonomy, and for each node whether each is itself or one of its ancestors."""
    parents = [int(rng.integers(-1, node)) for node in range(nodes)]
    extra = {(node, int(rng.integers(node))) for node in range(1, nodes) if rng.random() < 0.4}
    extra = sorted(edge for edge in extra if parents[edge[0]] != edge[1])
    graph = nx.DiGraph([*extra, *((n, p) for n, p in enumerate(parents) if p >= 0)])
    graph.add_nodes_from(range(nodes))
    above = [[m == n or m in nx.descendants(graph, n) for m in range(nodes)] for n in range(nodes)]
    return Taxonomy(tuple(map(str, range(nodes))), parents, extra_edges=extra), np.array(above)


def random_sets(rng, documents=12, nodes=9):
    truth, chosen = rng.random((2, documents, nodes)) < 0.2
    truth[np.arange(documents), rng.integers(nodes, size=documents)] = True
    return truth, chosen, rng.random((documents, nodes))


def hierarchical(truth, chosen, above):
    sides = truth @ above, chosen @ above
    pooled = sk.precision_recall_fscore_support(*sides, average="micro", zero_division=0)
    scores = dict(zip(("h_precision", "h_recall", "h_f"), pooled, strict=False))
    return scores | {"h_macro_f1": sk.f1_score(*sides, average="macro", zero_division=0)}


@given(seeds)
def test_scores_of_sets_agree_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    (taxonomy, above), (truth, chosen, scores) = random_graph(rng), random_sets(rng)
    ranking = np.argsort(-scores)
    found = evaluate(taxonomy, csr_matrix(truth), csr_matrix(chosen), ranking)

    def reference(average, labels=None):
        options = {"average": average, "labels": labels, "zero_division": 0}
        return sk.precision_recall_fscore_support(truth, chosen, **options)[:3]

    expected = hierarchical(truth, chosen, above)
    names = "micro_precision", "micro_recall", "micro_f"
    names += "macro_precision", "macro_recall", "macro_f1_mean"
    averages = *reference("micro"), *reference("macro", np.flatnonzero(truth.any(axis=0)))
    expected |= zip(names, averages, strict=True)
    right = np.take_along_axis(truth, ranking, axis=1)
    expected |= {f"p_at_{k}": right[:, :k].mean() for k in (1, 3, 5)}
    expected |= {
        "accuracy": sk.accuracy_score(truth, chosen),
        "weighted_f1": reference("weighted")[2],
        "example_f": reference("samples")[2],
        "ndcg_at_5": sk.ndcg_score(truth, scores, k=5),
        "recall_at_5": (right[:, :5].sum(axis=1) / truth.sum(axis=1)).mean(),
        "top5_accuracy": right[:, :5].any(axis=1).mean(),
    }
    assert {key: found[key] for key in expected} == pytest.approx(expected)
    assert not OF_TREES & found.keys()


@given(seeds)
def test_one_label_in_a_graph_counts_every_ancestor(seed):
    rng = np.random.default_rng(seed)
    taxonomy, above = random_graph(rng)
    truth, predicted = rng.integers(len(taxonomy), size=(2, 15))
    found, single = evaluate(taxonomy, truth, predicted), np.eye(len(taxonomy), dtype=bool)
    expected = hierarchical(single[truth], single[predicted], above)
    assert {key: found[key] for key in expected} == pytest.approx(expected)
    assert OF_TREES & found.keys() == (OF_TREES if taxonomy.is_tree else set())


@pytest.mark.parametrize("seed", range(6))
def test_leaving_a_document_out_gives_the_score_of_the_others(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    (taxonomy, _), (truth, chosen, scores) = random_graph(rng), random_sets(rng)
    parts = csr_matrix(truth), csr_matrix(chosen), np.argsort(-scores)
    others = [np.delete(np.arange(len(truth)), left) for left in range(len(truth))]
    expected = [evaluate(taxonomy, *(part[rows] for part in parts)) for rows in others]
    monkeypatch.setattr(metrics, "_DOCUMENTS_PER_BATCH", 5)
    without = metrics.leaving_each_out(taxonomy, *parts)
    for left, scores in enumerate(expected):
        assert {key: values[left] for key, values in without.items()} == pytest.approx(scores)


def test_a_node_ranked_twice_is_refused():
    taxonomy, sets = Taxonomy.from_paths([["a"], ["b"]]), csr_matrix([[1, 1]])
    with pytest.raises(ValueError, match="twice"):
        evaluate(taxonomy, sets, sets, [[0, 0]])
