"""What is particular to the five strategies. test_methods.py holds them to every method's cases."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

import hbench
from hbench import kernels
from hbench_plugins.strategies.tree import Tree
from support import SHOP, STRATEGIES, WIDE, corpus, in_memory, ranking, real, require

RAGGED = [*SHOP, ("Men",), ("Only", "Child", "Here")]
LEARNERS = {
    "decision_function only": "sklearn.svm.LinearSVC",
    "no sample_weight, too few neighbours": {
        "name": "sklearn.neighbors.KNeighborsClassifier",
        "n_neighbors": 25,
        "weights": "distance",
    },
    "dense input only": {"name": "sklearn.naive_bayes.GaussianNB", "var_smoothing": 0.3},
    "predict only": "test_strategies.NearestMean",
    "mlp": {"name": "mlp", "hidden": 32, "epochs": 25, "learning_rate": 0.02},
}


class NearestMean(BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        means = np.vstack([np.asarray(X[y == each].mean(axis=0)) for each in self.classes_])
        self.means_ = means / np.linalg.norm(means, axis=1, keepdims=True)
        return self

    def predict(self, X):
        return self.classes_[(X @ self.means_.T).argmax(axis=1)]


class Spy(LogisticRegression):
    subproblems = []  # noqa: RUF012

    def fit(self, X, y):
        self.subproblems.append((self.C, np.bincount(y).tolist()))
        return super().fit(X, y)


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_each_kind_of_learner_works_in_every_strategy(classes, strategy, learner):
    if learner == "mlp":
        require("torch", "neural")
    asked = [*corpus(RAGGED, 5, seed=1), ("", ("No", "Documents")), ("zzz", ("Men",))]
    task, questions, truth = in_memory(corpus(RAGGED, 10, seed=0), asked)
    classifier = classes[strategy](learner=LEARNERS[learner])
    nodes, scores = ranking(classifier, task, questions)
    assert (nodes[:-2, 0] == truth[:-2]).mean() >= 0.8
    assert task.taxonomy.node(["Men"]) in nodes[:-2, 0]
    assert set(nodes[:, 0]) <= set(task.labels)
    alone = classifier.predict(questions[[3]])
    assert alone.nodes[0, 0] == nodes[3, 0]
    assert alone.scores[0, 0] == pytest.approx(scores[3, 0], abs=1e-5)


@given(st.lists(st.lists(st.sampled_from("ab"), min_size=1, max_size=4), min_size=1, max_size=9))
def test_each_class_has_one_route_that_follows_its_path(paths):
    taxonomy = hbench.Taxonomy.from_paths([*paths, ["z", "z", "z", "z", "z", "z"]])
    labels = np.array([taxonomy.node(path) for path in paths])
    tree = Tree.over(taxonomy, labels)
    assert sorted(tree.descent.classes[tree.descent.classes >= 0]) == sorted(set(labels))
    for label, path in zip(labels, paths, strict=True):
        route = [branch for branch in tree.descent.routes[label] if branch >= 0]
        assert tree.descent.classes[route[-1]] == label
        assert tree.parents[route].tolist() == [0, *route[:-1]]
        assert tree.levels[route].tolist() == list(range(1, len(route) + 1))
        assert [taxonomy.names[node] for node in tree.nodes[route]][: len(path)] == path


def subproblems(classes, strategy, **params):
    """For each model: its C, and how many documents each of its outputs has."""
    sizes = {("A",): 1, ("A", "B"): 2, ("A", "C"): 4, ("D", "E"): 8}
    task, _, _ = in_memory([row for path, n in sizes.items() for row in corpus([path], n, 0)])
    Spy.subproblems.clear()
    classifier = classes[strategy](learner={"name": "test_strategies.Spy", "C": 1}, **params)
    classifier.fit(task)
    return classifier.n_models, sorted(Spy.subproblems)


@pytest.mark.parametrize(
    ("strategy", "params", "models", "expected"),
    [
        ("flat", {}, 1, [[1, 2, 4, 8]]),
        ("lcpn", {}, 3, [[2, 4, 1], [7, 8]]),
        ("lcl", {}, 2, [[2, 4, 8, 1], [7, 8]]),
        ("global", {}, 1, [[7, 2, 4, 8, 8, 1]]),
        ("lcn", {}, 6, [[1, 6], [2, 5], [4, 3], [7, 8], [8, 7]]),
        ("lcn", {"negatives": "less-inclusive"}, 6, [[1, 14], [2, 13], [4, 11], [7, 8], [8, 7]]),
        ("lcn", {"negatives": "exclusive"}, 4, [[1, 14], [2, 13], [4, 11], [8, 7]]),
    ],
)
def test_each_model_is_shown_the_documents_of_its_policy(
    classes, strategy, params, models, expected
):
    assert subproblems(classes, strategy, **params) == (models, [(1, each) for each in expected])


def test_a_level_or_a_node_can_have_its_own_learner(classes):
    changes = {"per_level": {"2": {"C": 2}}, "per_node": {"A > C": {"C": 3}, "D": "linear"}}
    assert subproblems(classes, "lcn", **changes)[1] == [
        (1, [7, 8]),
        (2, [1, 6]),
        (2, [2, 5]),
        (3, [4, 3]),
    ]
    assert subproblems(classes, "lcpn", per_node={"A": {"C": 3}})[1] == [
        (1, [7, 8]),
        (3, [2, 4, 1]),
    ]
    assert subproblems(classes, "lcl", per_level={"2": "linear"})[1] == [(1, [7, 8])]


@pytest.mark.parametrize("strategy", ["lcn", "lcpn", "lcl"])
def test_mixed_learners_answer_as_one(classes, strategy):
    task, questions, truth = in_memory(corpus(WIDE, 6, seed=0), corpus(WIDE, 2, seed=1))
    classifier = classes[strategy](per_level={"2": "sklearn.svm.LinearSVC"})
    assert (ranking(classifier, task, questions).nodes[:, 0] == truth).mean() > 0.9


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"per_level": {"3": "linear"}}, "levels run from 1 to 2"),
        ({"per_node": {"B": "linear"}}, "no model stands"),
        ({"per_node": ["A"]}, "takes a JSON object"),
    ],
)
def test_an_override_that_would_do_nothing_is_refused(classes, params, cause):
    with pytest.raises(hbench.UsageError, match=cause):
        subproblems(classes, "lcn", **params)


def test_a_beam_finds_likelier_routes_than_greed(classes):
    noisy = (corpus(WIDE, 3, seed, noise=9, signal=0) for seed in (0, 1))
    task, questions, _ = in_memory(*noisy)
    greedy, wide = (ranking(classes["lcpn"](beam=b), task, questions) for b in (1, len(WIDE)))
    assert np.exp(wide.scores).sum(axis=1) == pytest.approx(1, abs=1e-4)
    gain = wide.scores[:, 0] - greedy.scores[:, 0]
    assert gain.min() > -1e-5
    assert gain.max() > 0.01


def test_the_linear_global_model_minimises_the_hierarchical_hinge_loss():
    task, _, _ = in_memory(corpus(RAGGED[:4], 2, 0, noise=1, signal=1))
    _, vectors, labels = kernels.weighted_examples(task)
    tree, classes, dense = task.taxonomy, np.unique(labels), vectors.toarray()
    on_path = (tree.paths[classes][:, :, None] == np.arange(len(tree))).any(axis=1) * 1.0
    true = np.searchsorted(classes, labels)
    margins = np.sqrt(tree.distance(*np.broadcast_arrays(labels[:, None], classes)) / 2)

    def weights(duals):
        moved = on_path[true] * duals.sum(axis=1, keepdims=True) - duals @ on_path
        return moved.T @ dense

    def dual(flat):
        duals = flat.reshape(margins.shape)
        return (weights(duals) ** 2).sum() / 2 - (duals * margins).sum()

    spent = {"type": "eq", "fun": lambda flat: flat.reshape(margins.shape).sum(axis=1) - 1}
    start = np.eye(len(classes))[true].ravel()
    found = minimize(dual, start, bounds=[(0, 1)] * start.size, constraints=spent, tol=1e-10)
    rivals, order = np.tile(classes, (len(labels), 1)), kernels.shuffled_epochs(len(labels), 500, 0)
    model = kernels.train_crammer_singer(vectors, labels, rivals, order, routes=tree.paths)
    expected = weights(found.x.reshape(margins.shape))
    assert model.weights.toarray() == pytest.approx(expected, abs=2e-3)


@pytest.fixture(scope="module")
def dbpedia(shared):
    return real(shared / "data/dbpedia-sample")


def test_the_model_counts_are_the_studys(classes, dbpedia):
    methods = [classes[name]() for name in STRATEGIES]
    for method in methods:
        method.fit(dbpedia[0])
    assert [method.n_models for method in methods] == [1, 298, 80, 3, 1]


def test_greedy_lcpn_agrees_with_hiclass(classes, dbpedia):
    from hiclass import LocalClassifierPerParentNode

    task, questions, _ = dbpedia
    weigh, vectors, labels = kernels.weighted_examples(task)
    theirs = LocalClassifierPerParentNode(LinearSVC(random_state=0))
    theirs.fit(vectors, task.taxonomy.paths[labels].astype(str))
    expected = theirs.predict(weigh(questions.counts))[:, -1].astype(int)
    ours = classes["lcpn"](learner="sklearn.svm.LinearSVC", beam=1)
    ours.fit(task)
    assert (ours.predict(questions).nodes[:, 0] == expected).mean() >= 0.99


@pytest.mark.slow
def test_a_parts_settings_are_checked_and_make_one_row_however_spelt(project):
    runs = project.submit("lcpn", "-p", "learner.C=2", "-p", "learner.epochs=5")
    runs += project.submit("lcpn", "-p", 'learner={"name": "linear", "C": 2.0}')
    assert [run["params"] for run in runs] == [{"learner.C": 2.0}] * 2
    for param, cause in {
        "learner.epoch=2": "Did you mean 'learner.epochs'",
        "learner=svm": "There is no learner 'svm'",
        "learner=sklearn.svm.Nope": "cannot be imported",
        "learner=os.getcwd": "not the class of a scikit-learn classifier",
        "vectorizer=tf-idf": "Did you mean 'tfidf'",
    }.items():
        assert cause in project.refusal("submit", "lcpn", "-d", "shop", "-p", param)


@pytest.mark.slow
def test_a_model_that_holds_a_scikit_learn_learner_loads_only_on_trust(project):
    learner = ["-p", "learner=sklearn.linear_model.LogisticRegression", "-p", "learner.C=10"]
    project.run("train", "lcpn", "-d", "shop", "-o", "model.hb", *learner)
    with pytest.raises(hbench.UsageError, match="--trust"):
        hbench.Model("model.hb")
    assert hbench.Model("model.hb", trust=True).predict(["toys1 toys2"])[0][0].path == ("Toys",)
