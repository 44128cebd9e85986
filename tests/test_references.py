"""Each method, in its exact form, against a slow and obvious version of it."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from hbench import kernels
from support import WIDE, corpus, in_memory, ranking


@pytest.fixture(scope="module")
def dense():
    task, questions, _ = in_memory(corpus(WIDE, 3, 0, noise=9), corpus(WIDE, 1, 1, noise=9))
    weighting = TfidfTransformer(sublinear_tf=True).fit(task.documents.counts)
    vectors, queries = (
        weighting.transform(d.counts).toarray() for d in (task.documents, questions)
    )
    return task, questions, vectors, queries


def assert_ranks_by(scores, task, answer, within=2e-3):
    """`scores` maps each class to its score for every document."""
    table = np.full((len(answer.nodes), len(task.taxonomy)), -np.inf)
    table[:, list(scores)] = np.column_stack(list(scores.values()))
    assert answer.scores == pytest.approx(np.take_along_axis(table, answer.nodes, 1), abs=within)
    assert answer.scores[:, 0] == pytest.approx(table.max(axis=1), abs=within)


def test_centroid_is_the_sum_of_cosines(classes, dense):
    task, questions, vectors, queries = dense

    def cosine(node):
        members = (task.taxonomy.paths[task.labels] == node).any(axis=1)
        return queries @ normalize([vectors[members].sum(axis=0)])[0]

    scores = {
        node: sum(0.5**up * cosine(a) for up, a in enumerate(task.taxonomy.paths[node][::-1]))
        for node in task.labels
    }
    answer = ranking(classes["centroid"](decay=0.5, shortlist=None), task, questions)
    assert_ranks_by(scores, task, answer)


def test_knn_nb_is_naive_bayes_over_the_neighbours_classes(classes, dense):
    task, questions, vectors, queries = dense
    parents = task.taxonomy.parents
    damped = TfidfTransformer(sublinear_tf=True, use_idf=False).fit_transform(questions.counts)
    neighbours = task.labels[np.argsort(-queries @ vectors.T)[:, :40]]

    def distribution(members):
        return vectors[members].sum(axis=0) / vectors[members].sum()

    scores, corpus_part = {}, 0.5 * distribution(slice(None))
    for node in task.labels:
        mixture = corpus_part + 0.3 * distribution(task.labels == node)
        mixture += 0.2 * distribution(parents[task.labels] == parents[node])
        posterior = damped @ np.log(mixture / corpus_part) + np.log(3)
        scores[node] = np.where((neighbours == node).any(axis=1), posterior, -np.inf)
    classifier = classes["knn-nb"](40, 0.3, 0.2, prior_weight=1, effort=None)
    assert_ranks_by(scores, task, ranking(classifier, task, questions))


def kernel_svm(gram, own, costs, bias):
    """The signed duals of a squared-hinge SVM with a fixed bias, from a general optimiser."""
    signs = np.where(own, 1, -1)
    hessian, linear = gram * np.outer(signs, signs) + np.diag(0.5 / costs), 1 - signs * bias
    found = minimize(
        lambda duals: (duals @ hessian @ duals / 2 - linear @ duals, hessian @ duals - linear),
        np.zeros(len(own)),
        jac=True,
        bounds=[(0, None)] * len(own),
        tol=1e-12,
    )
    return signs * found.x


def svm_scores(dense, own, bias=-1.25):
    _, _, vectors, queries = dense
    costs = np.where(own, own.mean() ** -0.5, 1)
    return queries @ vectors.T @ kernel_svm(vectors @ vectors.T, own, costs, bias) + bias


def test_svm_is_a_classs_svm_plus_its_groups(classes, dense):
    task, questions, *_ = dense
    parents = task.taxonomy.parents
    scores = {
        node: svm_scores(dense, task.labels == node)
        + 0.5 * svm_scores(dense, parents[task.labels] == parents[node])
        for node in set(task.labels)
    }
    exact = classes["svm"](negatives=None, shortlist=None, epochs=500, prune=0)
    assert_ranks_by(scores, task, ranking(exact, task, questions), within=0.01)


def test_poly_svm_is_a_kernel_svm_plus_the_linear_one(classes, dense):
    task, questions, vectors, queries = dense
    exact = classes["poly-svm"](gamma=2, C=3, negatives=None, shortlist=None, epochs=500)
    answer = ranking(exact, task, questions)
    gram, cross = (((2 * rows @ vectors.T + 1) / 3) ** 2 for rows in (vectors, queries))
    weighted, scores = exact.linear.weigh(questions.counts), {}
    for node in set(task.labels):
        duals = kernel_svm(gram, task.labels == node, np.full(len(gram), 3), bias=-1)
        linear = exact.linear.scores(weighted, np.full((len(queries), 1), node))[:, 0]
        scores[node] = cross @ duals - 1 + linear
    assert_ranks_by(scores, task, answer, within=0.01)


@pytest.mark.parametrize(("levels", "kept"), [("all", [0, 1, 2]), ("last-but-one", [1, 2])])
def test_hsvm_multiplies_the_choices_of_scikit_learns_svms(classes, dense, levels, kept):
    task, questions, vectors, queries = dense
    routes, scores = task.taxonomy.paths[task.labels][:, kept], dict.fromkeys(task.labels, 0)
    for step in range(len(kept)):
        above = routes[:, step - 1] if step else np.zeros(len(routes))
        for rows in (above == parent for parent in set(above)):
            svm = LinearSVC(tol=1e-8).fit(vectors[rows], routes[rows, step])
            choices = log_softmax(4 * svm.decision_function(queries), axis=1)
            for node, branch in set(zip(task.labels[rows], routes[rows, step], strict=True)):
                scores[node] += choices[:, list(svm.classes_).index(branch)]
    plain = {"balance": 0, "bias": 0, "bias_freedom": 1, "prune": 0, "epochs": 500}
    answer = ranking(classes["hsvm"](levels=levels, beam=48, **plain), task, questions)
    assert_ranks_by(scores, task, answer, within=0.03)


def test_two_level_svm_decides_as_two_of_scikit_learns_crammer_singer_svms(classes, dense):
    task, questions, vectors, queries = dense

    def margins(rows, labels):
        svm = LinearSVC(multi_class="crammer_singer", fit_intercept=False, tol=1e-6, max_iter=10**6)
        found = svm.fit(vectors[rows], labels[rows]).decision_function(queries)
        return dict(zip(svm.classes_, found.T, strict=True))

    groups, scores = task.taxonomy.parents[task.labels], {}
    for group, upper in margins(slice(None), groups).items():
        lower = margins(groups == group, task.labels)
        leader = np.max(list(lower.values()), axis=0)
        scores |= {node: upper + margin - leader for node, margin in lower.items()}
    exact = classes["two-level-svm"](level=2, shortlist=None, epochs=500, prune=0)
    assert_ranks_by(scores, task, ranking(exact, task, questions), within=0.01)


def test_knn_votes_as_scikit_learns(classes, dense):
    task, questions, vectors, queries = dense
    knn = KNeighborsClassifier(7, metric="cosine", weights=lambda distances: (1 - distances) ** 3)
    shares = knn.fit(vectors, task.labels).predict_proba(queries)
    nodes, votes = ranking(classes["knn"](7, 3, effort=None), task, questions)
    assert (nodes[:, 0] == knn.predict(queries)).all()
    assert normalize(votes, "l1") == pytest.approx(-np.sort(-shares)[:, :10], abs=1e-5)


def test_echo_is_activation_times_its_return(classes, dense):
    task, questions, vectors, queries = dense
    nodes = np.unique(task.labels)
    links = np.array([vectors[task.labels == node].sum(axis=0) for node in nodes]) ** 0.7
    activation = queries @ normalize(links, "l1", axis=0).T
    echo = queries @ normalize(links, "l1", axis=1).T
    answer = ranking(classes["echo"](0.7, shortlist=None), task, questions)
    assert_ranks_by(dict(zip(nodes, (activation * echo).T, strict=True)), task, answer, within=1e-6)


@pytest.mark.parametrize(("margin", "rate", "links"), [(0.1, 0.1, 48), (2, 0.9, 5)])
def test_ooz_follows_its_description(classes, dense, margin, rate, links):
    task, questions, vectors, queries = dense
    weights = np.zeros((vectors.shape[1], len(task.taxonomy)))
    for document in kernels.shuffled_epochs(len(vectors), 2, task.seed):
        x, label = vectors[document], task.labels[document]
        scores = x @ weights
        rival = np.delete(scores, label).max()
        step = min((margin - scores[label] + rival) / 2, rate)
        offends = scores > max(scores[label] - margin, rival - step)
        offends[label] = False
        for term in np.flatnonzero(x) if step > 0 else ():
            row, allowance = weights[term], step * x[term]
            free, held = 1 - row.sum(), row[offends].sum()
            taken = min(max(0.45 * allowance, allowance - free), held)
            row[offends] *= 1 - taken / held if held else 1
            row[label] += taken + min(allowance - taken, free)
            row[row <= 1e-4] = 0
            row[np.argsort(-row)[links:]] = 0
    assert weights.sum(axis=1).max() <= 1 + 1e-9
    weights /= np.maximum(np.linalg.norm(weights, axis=0), 1e-9) ** 0.5
    ooz = classes["ooz"](margin, rate, penalty=0.45, links=links, epochs=2, prune=1e-4)
    assert_ranks_by(
        dict(enumerate((queries @ weights).T)), task, ranking(ooz, task, questions), 1e-4
    )


def test_online_adds_its_two_learners(classes, dense):
    task, questions, _, queries = dense
    pa, ooz = classes["pa"](shortlist=None), classes["ooz"](epochs=4)
    pa.fit(task)
    ooz.fit(task)
    table = queries @ (pa.model.weights.T + 2 * ooz.weights)
    answer = ranking(classes["online"](ooz_weight=2, shortlist=None), task, questions)
    assert_ranks_by({node: table[:, node] for node in task.labels}, task, answer)
