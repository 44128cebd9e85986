"""The bundled methods, where a document has several labels."""

from dataclasses import replace

import numba
import numpy as np
import pytest
from scipy.special import expit
from sklearn.feature_selection import chi2

import hbench
from hbench import kernels
from hbench.labels import matrix_of_sets
from hbench.text.options import TextOptions
from hbench.text.preprocessing import Preprocessor, chi_squared
from support import METHODS, SHOP, STRATEGIES, WIDE, corpus, in_memory, require

DIRECT = ["svm", "knn", "hsvm", "centroid", "blend", *STRATEGIES]
MLP = {"name": "mlp", "hidden": 32, "epochs": 30, "learning_rate": 0.03}


def sets(paths, size, documents, depth=10):
    """A task whose texts each join `size` of one label, the questions and their labels."""
    rng, parts = np.random.default_rng(0), []
    texts = [[text for text, _ in corpus([path], 30, seed)] for seed, path in enumerate(paths)]
    for count in (documents, 40):
        chosen = [rng.choice(len(paths), size, replace=False) for _ in range(count)]
        parts.append([(" ".join(rng.choice(texts[c]) for c in row), row) for row in chosen])
    task, questions, _ = in_memory(*([(text, paths[0]) for text, _ in part] for part in parts))
    tree = hbench.Taxonomy.from_paths(paths)
    labels, truth = (
        matrix_of_sets(([tree.node(paths[c]) for c in row] for _, row in part), len(tree))
        for part in parts
    )
    blank = task.descriptions[np.zeros(len(tree), int)]
    return hbench.Task(task.documents, labels, tree, blank, depth=depth), questions, truth


def ranked(classifier, task, questions):
    classifier.fit(task if getattr(classifier, "multilabel", False) else task.once_for_each_label())
    return classifier.predict(questions)


@pytest.mark.parametrize("name", METHODS)
def test_it_finds_the_labels_and_fills_the_depth(classes, name):
    task, questions, truth = sets(WIDE, 3, 400, depth=24)
    nodes = ranked(classes[name](), task, questions).nodes
    assert kernels.are_labels(truth, nodes[:, :6]).sum() / truth.nnz > 0.8
    assert np.median((nodes >= 0).sum(axis=1)) >= 20
    assert (kernels.distinct(nodes) == nodes).all()
    assert name not in DIRECT or classes[name].multilabel


@pytest.mark.parametrize("learner", ["linear", "sklearn.svm.LinearSVC", MLP], ids=str)
@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.slow
def test_siblings_do_not_compete_under_any_learner(classes, strategy, learner):
    if learner is MLP:
        require("torch", "neural")
    task, questions, truth = sets([*SHOP, ("Men",)], 3, 120)
    nodes, scores = ranked(classes[strategy](learner=learner), task, questions)
    assert kernels.are_labels(truth, nodes[:, :3]).mean() > 0.9
    if learner != "linear" or strategy not in ("flat", "global"):  # Those give bare margins.
        assert np.exp(scores).sum(axis=1).mean() == pytest.approx(3, abs=0.6)


@pytest.mark.parametrize("vectorizer", [None, "tfidf"])
def test_blend_gives_log_odds_whatever_the_batch_and_the_threads(classes, monkeypatch, vectorizer):
    task, questions, truth = sets(WIDE, 3, 300)
    answers = []
    for threads in (1, 5):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        answers.append(ranked(blend := classes["blend"](vectorizer), task, questions))
    assert np.array_equal(*answers)
    nodes, scores = answers[0]
    assert expit(scores).sum() == pytest.approx(kernels.are_labels(truth, nodes).sum(), rel=0.1)
    assert blend.predict(questions[[7]]).scores[0] == pytest.approx(scores[7], abs=1e-4)


def test_blend_finds_a_label_that_two_others_imply(classes):
    task, questions, truth = sets(WIDE, 1, 600)
    causes, implied = task.taxonomy.leaves[:2], task.taxonomy.parents[-1]
    rows = ([n, implied] if n in causes else [n] for n in task.labels.indices)
    task = replace(task, labels=matrix_of_sets(rows, len(task.taxonomy)))
    nodes, scores = ranked(classes["blend"](), task, questions)
    chosen = ((nodes == implied) & (scores > 0)).any(axis=1)
    assert chosen.tolist() == np.isin(truth.indices, causes).tolist()
    assert chosen.any()


@pytest.mark.parametrize("labels", [[[0, 1]], [[0, 1], [], [], [], []], [[0], [1], [0, 1]] * 2])
@pytest.mark.parametrize("seed", range(3))
def test_blend_needs_few_documents(classes, labels, seed):
    task, questions, _ = in_memory([("hat", ["A"])] * len(labels), [("", ["B"]), ("hat", ["A"])])
    counts_only = replace(task.documents, texts=None)
    task = replace(task, documents=counts_only, labels=matrix_of_sets(labels, 2), seed=seed)
    nodes, scores = ranked(classes["blend"](), task, replace(questions, texts=None))
    assert np.isfinite(scores[:, :2]).all()
    assert np.sort(nodes[:, :2]).tolist() == [[0, 1]] * 2


def test_a_label_that_every_document_has_needs_no_estimator(classes):
    task, questions, _ = sets([("A",), ("B",), ("C",)], 1, 30)
    labels = hbench.label_matrix(np.column_stack([task.labels.indices, np.zeros(30, int)]), 3)
    flat = classes["flat"](learner="sklearn.svm.LinearSVC")
    assert set(ranked(flat, replace(task, labels=labels), questions).nodes[:, 0]) == {0}


@pytest.mark.parametrize("name", ["svm", "flat", "lcpn"])
def test_a_document_with_no_label_is_a_negative_for_every_class(classes, name):
    rows = [("hat", ["A"]), ("boot", ["B"]), ("hat spam", ["A"])] * 5
    task, questions, _ = in_memory(rows, [("hat", ["A"]), ("hat spam", ["A"])])
    task = replace(task, labels=matrix_of_sets([[0], [1], []] * 5, 2))
    plain, spam = ranked(classes[name](), task, questions).scores[:, 0]
    assert plain > spam + 0.7


def test_one_label_is_a_set_of_one_to_the_kernels():
    task, _, _ = in_memory(corpus([*SHOP, ("Men",)], 3, seed=0))
    nodes, matrix = len(task.taxonomy), task.label_matrix
    for via in (None, kernels.groups_above(task.taxonomy), task.taxonomy.paths):
        one, many = (kernels.members_of(each, nodes, via) for each in (task.labels, matrix))
        assert one.toarray().tolist() == many.toarray().tolist()
    assert kernels.commonest(matrix).tolist() == kernels.commonest(task.labels).tolist()
    asked = np.tile(np.arange(-1, nodes), (len(task.labels), 1))
    assert (kernels.are_labels(matrix, asked) == kernels.are_labels(task.labels, asked)).all()


def test_a_document_is_under_a_group_once_however_many_of_its_labels_are():
    task, _, _ = sets(SHOP, 4, 20)
    members = kernels.members_of(task.labels, len(task.taxonomy), task.taxonomy.paths)
    assert (task.taxonomy.with_ancestors(task.labels) != members.T).nnz == 0


def test_chi_squared_counts_a_document_once_for_each_label():
    task, _, _ = sets(SHOP, 2, 30)
    single = task.once_for_each_label()
    expected = chi2(single.documents.counts, single.labels)[0]
    assert chi_squared(task.documents.counts, task.labels) == pytest.approx(expected, rel=1e-4)


def test_preprocessing_reaches_the_validation_split_only_if_it_is_read():
    task, questions, truth = sets(SHOP, 2, 30)
    reads = []
    task = replace(task, load_validation=lambda: reads.append(1) or hbench.Split(questions, truth))
    made_over = Preprocessor(TextOptions(ngrams=2)).fit(task)
    assert not reads
    assert made_over.validation.documents.vocabulary == made_over.documents.vocabulary
    assert made_over.validation.documents.counts.nnz > questions.counts.nnz


def test_a_vectoriser_of_one_label_is_given_one():
    class Supervised:
        def fit(self, task):
            self.seen = len(task.documents), task.labels.shape

    task, _, _ = sets(SHOP, 2, 30)
    assert hbench.Vectorizer(inner=Supervised()).fit(task).inner.seen == (60, (60,))
