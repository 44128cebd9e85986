"""Each kernel against scikit-learn, or against the obvious dense way."""

import inspect
import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba.core.dispatcher import Dispatcher
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from hbench import kernels

seeds = st.integers(0, 10_000)
CLASSES = 5


def problem(seed, documents=60, terms=30):
    rng = np.random.default_rng(seed)
    dense = rng.random((documents, terms)) * (rng.random((documents, terms)) < 0.2)
    dense[0] = 0
    labels = rng.permutation(documents) % CLASSES
    return sparse.csr_matrix(normalize(dense), dtype=np.float32), labels


@given(seeds)
def test_tfidf_is_scikit_learns(seed):
    counts = (problem(seed)[0] * 9).ceil()
    expected = TfidfTransformer(sublinear_tf=True).fit_transform(counts).toarray()
    assert kernels.TfIdf.fit(counts)(counts).toarray() == pytest.approx(expected, abs=1e-6)


def runs_of(text, size, of_words):
    words = re.findall(r"[a-z0-9é]+", text.lower())
    if of_words:
        return Counter(zip(*(words[start:] for start in range(size)), strict=False))
    edged = [f" {word} " for word in words]
    return Counter(w[at : at + size] for w in edged for at in range(max(1, len(w) - size + 1)))


@given(st.lists(st.text("abB1é ,", max_size=20), min_size=2), st.integers(2, 4), st.booleans())
def test_grams_count_the_runs_that_training_saw(texts, size, of_words):
    grams, trained = kernels.Grams.fit(texts[1:], size, of_words=of_words)
    runs = [runs_of(text, size, of_words) for text in texts]
    products = [[sum(one[run] * other[run] for run in one) for other in runs[1:]] for one in runs]
    assert (grams(texts) @ trained.T).toarray().tolist() == products


@given(seeds)
def test_membership_and_sums(seed):
    vectors, _ = problem(seed)
    nodes = np.random.default_rng(seed).integers(-1, CLASSES, (60, 3))
    members = kernels.membership(nodes, CLASSES + 1)
    expected = np.array([(nodes == node).any(axis=1) for node in range(CLASSES + 1)])
    assert (members.toarray() == expected).all()
    centroids = normalize(np.sqrt(expected @ vectors.toarray()))
    found = kernels.sum_rows(members, vectors, power=0.5, scaling=1)
    assert found.toarray() == pytest.approx(centroids, abs=1e-5)


@given(seeds, st.integers(1, 60))
def test_an_index_holds_the_transpose(seed, documents):
    vectors, _ = problem(seed, documents)
    for form in (vectors, vectors.tocsc()):
        postings, expected = kernels.Index.of(form).postings, vectors.T.tocsr()
        for part in ("indptr", "indices", "data"):
            assert getattr(postings, part).tolist() == getattr(expected, part).tolist()


@given(seeds)
def test_an_exact_search_finds_the_largest_products(seed):
    vectors, queries = problem(seed)[0], problem(seed + 1)[0]
    products = (queries @ vectors.T).toarray()
    nodes, scores = kernels.Index.of(vectors).search(queries, 7)
    expected = -np.sort(-products)[:, :7]
    assert ((nodes >= 0) == (expected > 0)).all()
    assert np.maximum(scores, 0) == pytest.approx(expected, abs=1e-6)
    assert np.take_along_axis(products, nodes, 1) * (nodes >= 0) == pytest.approx(
        expected, abs=1e-6
    )


@given(seeds)
def test_a_pruned_index_keeps_each_terms_heaviest_postings_in_order(seed):
    vectors, _ = problem(seed)
    postings = kernels.Index.of(vectors, effort=16).postings
    for term, column in enumerate(vectors.T.toarray()):
        expected = np.argsort(-column, kind="stable")[: min(5, np.count_nonzero(column))]
        assert postings[term].indices.tolist() == expected.tolist()


@given(seeds)
def test_pair_scores_are_dot_products(seed):
    vectors, weights = problem(seed)[0], problem(seed + 1, documents=CLASSES)[0]
    nodes = np.random.default_rng(seed).integers(-1, CLASSES, (60, 4))
    bias = np.arange(CLASSES)
    expected = np.take_along_axis((vectors @ weights.T).toarray() + bias, nodes, 1) * (nodes >= 0)
    assert kernels.Linear(weights, bias).scores(vectors, nodes) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("cost", "balance", "subset"), [(1, 0, False), (4, 0.5, False), (1, 1, True)]
)
def test_the_svm_solver_reaches_liblinears_solution(cost, balance, subset):
    vectors, labels = problem(0, documents=200)
    rivals = np.random.default_rng(0).integers(CLASSES, size=(200, 2))
    model = kernels.train_svms(
        vectors,
        kernels.membership(labels, CLASSES),
        kernels.membership(rivals, CLASSES) if subset else None,
        C=cost,
        balance=balance,
        epochs=2000,
    )
    for node in range(CLASSES):
        rows = (labels == node) | (rivals == node).any(axis=1) | (not subset)
        own = labels[rows] == node
        weights = {True: (1 / own.mean()) ** balance, False: 1}
        expected = LinearSVC(C=cost, class_weight=weights, tol=1e-8).fit(vectors[rows], own)
        assert model.weights[node].toarray() == pytest.approx(expected.coef_, abs=5e-3)
        assert model.bias[node] == pytest.approx(expected.intercept_[0], abs=5e-3)


def test_a_fixed_bias_stays_put_and_pruning_drops_only_small_weights():
    vectors, labels = problem(0)
    options = {"positives": kernels.membership(labels, CLASSES), "bias": -1, "bias_freedom": 0}
    whole, pruned = (kernels.train_svms(vectors, prune=prune, **options) for prune in (0, 0.2))
    dense = whole.weights.toarray()
    assert (whole.bias == -1).all()
    assert 0 < pruned.weights.nnz < whole.weights.nnz
    assert (pruned.weights.toarray() == dense * (abs(dense) > 0.2)).all()


@pytest.mark.parametrize("seed", range(5))
def test_passive_aggressive_matches_the_papers_update(seed):
    vectors, labels = problem(seed)
    order = np.random.default_rng(seed).integers(60, size=150)
    weights, total = np.zeros((2, CLASSES, 30))
    for x, label in zip(vectors.toarray()[order], labels[order], strict=True):
        scores = weights @ x
        rival = np.where(np.arange(CLASSES) == label, -np.inf, scores).argmax()
        step = max(0, 1 - scores[label] + scores[rival]) / (2 * x @ x + 1 / (2 * 0.7))
        weights[label] += step * x
        weights[rival] -= step * x
        total += weights
    rivals = np.broadcast_to(np.arange(CLASSES), (60, CLASSES))
    model = kernels.train_passive_aggressive(vectors, labels, rivals, order, C=0.7)
    assert model.weights.toarray() == pytest.approx(total / len(order), abs=1e-4)


def test_a_wide_beam_gives_each_class_the_product_of_its_choices():
    classes = np.array([0, 2, 3, 6, 7])
    ancestors = np.array([[0, -1], [0, 1], [0, 1], [4, 5], [-1, -1]])
    descent = kernels.Descent.over(classes, ancestors)
    vectors, weights = problem(0)[0], problem(1, documents=len(descent.parents))[0]
    nodes, scores = descent.rank(vectors, kernels.Linear(weights).scores, beam=5)
    odds = np.exp((vectors @ weights.T).toarray())
    for node in classes:
        expected = np.ones(60)
        for branch in descent.routes[node][descent.routes[node] >= 0]:
            expected *= odds[:, branch] / odds[:, descent.parents == descent.parents[branch]].sum(1)
        assert np.exp(scores[nodes == node]) == pytest.approx(expected, rel=1e-4)
    assert (descent.routes[classes] >= 0).sum(axis=1).tolist() == [2, 3, 3, 1, 1]


def test_shapes_are_checked_before_a_kernel_can_read_out_of_bounds():
    vectors, labels = problem(0)
    with pytest.raises(ValueError, match="terms"):
        kernels.Index.of(vectors[:, :9]).search(vectors, 1)
    with pytest.raises(ValueError, match="node ids"):
        kernels.Linear(vectors[:2]).scores(vectors, labels[:, None])


def test_no_kernel_can_go_stale_by_calling_into_another_file():
    assert all(hasattr(kernels, name) for name in kernels.__all__)  # Some load on demand.
    compiled = [
        (value.py_func.__module__, module.__name__)
        for _, module in inspect.getmembers(kernels, inspect.ismodule)
        for value in vars(module).values()
        if isinstance(value, Dispatcher)
    ]
    assert compiled
    assert all(defined == used for defined, used in compiled)
