"""Cutting rankings into sets of labels."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy.sparse import csr_matrix
from scipy.special import expit

import hbench
from hbench.contract import Selection
from hbench.models.answers import BadAnswer, checked_answer
from hbench.models.fitted import Fitted

LABELS = 30
TREE = hbench.Taxonomy.from_paths((f"{label:02}",) for label in range(LABELS))


def made_up(count, seed, shift=0.0):
    """A document's counts are its labels' true log-odds, plus 20. Later labels are rarer."""
    rng = np.random.default_rng(seed)
    logits = rng.normal(np.linspace(-2, -7, LABELS) + shift, 2, (count, LABELS))
    labels = rng.random(logits.shape) < expit(logits)
    documents = hbench.Documents(csr_matrix(logits + 20, dtype="f4"), TREE.names)
    return hbench.Split(documents, csr_matrix(labels, dtype="f4"))


def labelled(split):
    return split[np.flatnonzero(split.labels.getnnz(axis=1))]


def task_of(train, validation=None):
    blank = hbench.Documents(csr_matrix((LABELS, LABELS)), TREE.names)
    settings = {"depth": 12, "load_validation": lambda: validation}
    return hbench.Task(train.documents, train.labels, TREE, blank, **settings)


class Oracle:
    """Ranks by the true log-odds, on a scale of its own."""

    def __init__(self, fits=None, multilabel=True, form=lambda ranking: ranking):
        self.fits, self.multilabel, self.form = [] if fits is None else fits, multilabel, form

    def fit(self, task):
        self.fits.append(task)

    def predict(self, documents):
        scores = 7 * documents.counts.toarray() - 300
        return self.form(hbench.Ranking(np.argsort(-scores), -np.sort(-scores)))


def chosen(fitted, split):
    return fitted.chosen(fitted.answer(split.documents))


@pytest.mark.parametrize("validated", [True, False])
def test_the_cut_is_nearly_as_good_as_the_best_on_the_test_split_and_is_calibrated(validated):
    train, validation, test = (made_up(4000, seed) for seed in range(3))
    fitted = Fitted.fit(Oracle, {}, task_of(train, validation if validated else None))
    logits = test.documents.counts.toarray() - 20
    sets = [csr_matrix(logits > least) for least in np.linspace(-2, 1, 13)]
    best = max(hbench.evaluate(TREE, test.labels, each)["micro_f"] for each in sets)
    assert hbench.evaluate(TREE, test.labels, chosen(fitted, test))["micro_f"] > best - 0.01

    ranking = fitted.answer(test.documents).ranking
    true = expit(np.take_along_axis(logits, ranking.nodes, axis=1))
    assert ranking.nodes.shape[1] == 12
    assert np.abs(fitted.cut.chances(ranking) - true).mean() < 0.02


def test_each_kind_of_threshold_wins_on_its_own_metric():
    train, validation, test = (made_up(5000, seed, shift=-1) for seed in range(3))
    one, each = (
        hbench.evaluate(TREE, test.labels, chosen(Fitted.fit(Oracle, {}, task, kind), test))
        for task in [task_of(train, validation)]
        for kind in ("global", "per-label")
    )
    assert one["micro_f"] > each["micro_f"]
    assert each["macro_f1_mean"] > one["macro_f1_mean"]


def test_a_set_is_empty_only_if_one_in_training_is():
    train, test = made_up(1000, 0, shift=-2), made_up(500, 1, shift=-2)
    assert not chosen(Fitted.fit(Oracle, {}, task_of(train)), test).getnnz(axis=1).all()
    assert chosen(Fitted.fit(Oracle, {}, task_of(labelled(train))), test).getnnz(axis=1).all()


def test_without_validation_a_first_fit_leaves_out_a_part_and_its_copies():
    once, fits = labelled(made_up(300, 0)), []
    twice = once[np.tile(np.arange(len(once)), 2)]
    Fitted.fit(partial(Oracle, fits), {}, task_of(twice))
    first, second = (task.documents.counts.toarray() for task in fits)
    assert len(first) == pytest.approx(0.8 * len(second), abs=2)
    assert len(second) == len(twice)
    assert set(np.unique(first, axis=0, return_counts=True)[1]) == {2}

    Fitted.fit(partial(Oracle, fits, multilabel=False), {}, task_of(once, validation=twice))
    assert [task.labels.shape for task in fits[2:]] == [(once.labels.nnz,)]


@pytest.mark.parametrize(
    ("form", "size"),
    [
        (lambda ranking: ranking.nodes[:, 0], 1),
        (lambda ranking: Selection(ranking, np.full(len(ranking.nodes), 20)), 20),
        (lambda ranking: Selection(ranking, np.zeros(len(ranking.nodes), int)), 0),
    ],
)
def test_a_methods_own_choice_is_taken_as_it_is(form, size):
    train = labelled(made_up(100, 0))
    fitted = Fitted.fit(partial(Oracle, form=form), {}, task_of(train))
    assert set(chosen(fitted, train).getnnz(axis=1)) == {size}


def test_a_cut_is_saved_with_its_method_and_too_few_documents_get_their_first_node(tmp_path):
    train = made_up(500, 0)
    fitted = Fitted.fit(Oracle, {}, task_of(train), "per-label")
    fitted.save(Oracle, tmp_path / "model")
    assert (
        chosen(Fitted.load(Oracle, tmp_path / "model"), train) != chosen(fitted, train)
    ).nnz == 0
    with pytest.raises(ValueError, match="calibration"):
        replace(fitted.cut, threshold=2.0)
    few = Fitted.fit(Oracle, {}, task_of(train[np.arange(3)]))
    assert set(chosen(few, train).getnnz(axis=1)) == {1}


@pytest.mark.parametrize(
    ("nodes", "sizes", "message"),
    [([1, 0, 1], None, "node 1 twice"), ([1, 0, -1], [3], "above"), ([1, 0, -1], [1.0], "integer")],
)
def test_a_repeated_node_or_an_impossible_selection_is_refused(nodes, sizes, message):
    ranking = hbench.Ranking(np.array([nodes]), np.zeros((1, 3)))
    with pytest.raises(BadAnswer, match=message):
        checked_answer(Selection(ranking, sizes) if sizes else ranking, 1, 2, sets=True)
