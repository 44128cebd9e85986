"""Classes that have a title or a description, and no documents."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import hbench
from hbench.labels import matrix_of_sets
from hbench.text.counts import count_terms, keep_training_terms
from hbench_plugins.blend.new_classes import expected_share
from model_files import contents, written
from support import ranking

CODES = [(top, f"{top}{number}") for top, number in product("ABCD", range(12))]
NEW = CODES[::8]
OLD = [path for path in CODES if path not in NEW]


def word(path, kind):
    return "".join(np.random.default_rng([CODES.index(path), kind]).choice(list("bdgklmnprs"), 7))


def rows(paths, each, seed):
    """A text has its class's title, and the jargon of some class, which is mostly its own."""
    rng = np.random.default_rng(seed)
    jargons = (
        (path, path if rng.random() < 0.7 else OLD[rng.integers(len(OLD))])
        for path in paths
        for _ in range(each)
    )
    return [(f"{word(path, 0)} {word(jargon, 1)}", path) for path, jargon in jargons]


def code_book(train, test):
    """The names are mere codes. Returns a task, the questions and their labels."""
    data = hbench.Dataset.from_texts(
        train=train,
        titles={path: word(path, 0) for path in CODES},
        descriptions={path: " ".join(word(path, k) for k in range(2, 14)) for path in CODES},
    )
    train, tree = data.splits["train"], data.taxonomy
    *training, questions = count_terms(train.documents, data.class_texts, [t for t, _ in test])
    documents, descriptions, questions = keep_training_terms(training, questions)
    truth = np.array([tree.node(path) for _, path in test])
    return hbench.Task(documents, train.labels, tree, descriptions), questions, truth


def accuracy(classifier, task, questions, truth):
    return (ranking(classifier, task, questions).nodes[:, 0] == truth).mean()


@pytest.mark.parametrize("name", ["blend", "centroid"])
def test_a_title_teaches_a_class_that_has_no_documents(classes, name):
    task, questions, truth = code_book(rows(OLD, 20, seed=0), rows(CODES, 10, seed=1))
    right = ranking(classes[name](), task, questions).nodes[:, 0] == truth
    known = np.isin(truth, task.labels)
    assert right[~known].mean() > 0.6
    assert right[known].mean() > 0.9


@pytest.mark.parametrize("name", ["blend", "centroid"])
def test_a_code_book_alone_gives_a_model(classes, name):
    test = [(word(path, kind), path) for path in CODES for kind in (0, 5)]
    assert accuracy(classes[name](), *code_book([], test)) > 0.95


def test_the_validation_split_says_how_often_new_classes_occur(classes):
    task, questions, truth = code_book(rows(OLD, 20, seed=0), rows(CODES, 20, seed=1))
    known, split = np.isin(truth, task.labels), hbench.Split(questions, truth)

    def lead_of_new(validation, **params):
        given = replace(task, load_validation=lambda: validation)
        nodes, scores = ranking(classes["blend"](**params), given, questions[~known])
        own = nodes == truth[~known, None]
        return np.median(scores[own] - scores[np.isin(nodes, task.labels)].mean())

    never, unknown, often = map(lead_of_new, [split[np.flatnonzero(known)], None, split])
    assert never < unknown - 3
    assert often == pytest.approx(unknown, abs=1)
    assert lead_of_new(split[np.flatnonzero(known)], new_share=0.5) > unknown + 1


def test_in_a_long_tail_new_classes_are_guessed_to_be_rare():
    even, tailed = rows(OLD, 20, seed=0), rows(OLD[:30], 20, seed=0) + rows(OLD[30:], 1, seed=0)
    for train, odds in ((even, len(NEW) / len(OLD)), (tailed, 12 / len(tailed))):
        task, _, new = code_book(train, rows(NEW, 1, seed=1))
        assert expected_share(task, new) == pytest.approx(odds / (1 + odds))


def test_without_new_classes_the_validation_split_is_not_read(classes):
    task, questions, truth = code_book(rows(CODES, 5, seed=0), rows(CODES, 1, seed=1))
    task = replace(task, load_validation=pytest.fail)
    assert accuracy(classes["blend"](), task, questions, truth) > 0.9


def test_a_new_class_is_ranked_among_sets(classes):
    task, questions, truth = code_book(rows(OLD, 10, seed=0), rows(NEW, 3, seed=1))
    labels = matrix_of_sets(
        zip(task.labels, np.roll(task.labels, 1), strict=True), len(task.taxonomy)
    )
    nodes = ranking(classes["blend"](), replace(task, labels=labels), questions).nodes
    assert (nodes[:, :2] == truth[:, None]).any(axis=1).mean() > 0.8


@pytest.mark.slow
@pytest.mark.parametrize(("sets", "field"), [(False, "new_classes"), (True, "label_odds")])
def test_a_model_file_holds_and_checks_the_added_weights(project, sets, field):
    train = rows(OLD, 10, seed=0)
    train = [(text, [path, OLD[0]] if sets else path) for text, path in train]
    data = hbench.Dataset.from_texts(train=train, titles={path: word(path, 0) for path in CODES})
    hbench.train("blend", "m.hb", dataset=data, params={"new_share": 0.1}, threads=1, quiet=True)
    found = hbench.Model("m.hb").predict([word(path, 0) for path in NEW], top=2)
    assert all(path in [each.path for each in row] for path, row in zip(NEW, found, strict=True))

    members = contents(project.folder / "m.hb")
    added = members["state.json"]["classifier"]["fields"][field]["fields"]
    name = added["logistic" if sets else "weights"]["member"]
    members[name] = members[name][:-1]
    with pytest.raises(hbench.UsageError, match="needs a weight"):
        hbench.Model(written(members, project.folder / "damaged.hb"))


@pytest.mark.parametrize("share", [0, 1, -0.1])
def test_an_impossible_share_is_refused(classes, share):
    with pytest.raises(ValueError, match="new_share"):
        classes["blend"](new_share=share).fit(code_book(rows(OLD, 1, seed=0), [])[0])
