from dataclasses import replace

import numba
import numpy as np
import pytest
from scipy.sparse import csr_matrix

from hbench import Documents
from hbench.store.database import Database
from hbench.store.queries import load_predictions
from support import LSHTC_TASK2, METHODS, SHOP, WIDE, corpus, in_memory, ranking, real, write_table


@pytest.fixture(params=METHODS)
def method(request, classes):
    return classes[request.param]


def test_it_learns_a_ragged_tree_with_inner_labels(method):
    paths = [*SHOP, ("Men",), ("Only", "Child", "Here")]
    task, questions, truth = in_memory(corpus(paths, 10, seed=0), corpus(paths, 5, seed=1))
    best = ranking(method(), task, questions).nodes[:, 0]
    assert (best == truth).mean() >= 0.9
    assert set(best) == set(truth)


def test_a_document_gets_the_same_answer_alone_and_in_a_batch(method):
    task, questions, _ = in_memory(corpus(WIDE, 3, 0, noise=9), corpus(WIDE, 1, 1, noise=9))
    classifier = method()
    batch = ranking(classifier, task, questions)
    for row in range(0, len(questions), 7):
        alone = classifier.predict(questions[[row]])
        assert alone.nodes[0].tolist() == batch.nodes[row].tolist()
        assert alone.scores[0] == pytest.approx(batch.scores[row], abs=1e-5)


@pytest.mark.parametrize(
    "train",
    [
        corpus(WIDE, 2, seed=0),
        [("hat", ("A", "B"))],
        [("hat", ("A",)), ("", ("B", "C"))],
        [("", ("A",)), ("?", ("B",))],
    ],
    ids=["many classes", "one document", "an empty document", "no terms at all"],
)
def test_empty_and_unseen_documents_get_a_trained_class(method, train):
    task, questions, _ = in_memory(
        train, [(text, ("No", "Documents")) for text in ("", "zzz", "hat")]
    )
    assert set(ranking(method(), task, questions).nodes[:, 0]) <= set(task.labels)


def test_it_leaves_its_input_unchanged(method):
    task, questions, _ = in_memory(corpus(WIDE, 2, seed=0), corpus(WIDE, 1, seed=1))
    inputs = task.documents.counts.data, task.documents.counts.indices, task.labels
    inputs += questions.counts.data, questions.counts.indices
    before = [array.tolist() for array in inputs]
    ranking(method(), task, questions)
    assert [array.tolist() for array in inputs] == before


def test_a_description_teaches_a_class_that_has_no_documents(method):
    task, questions, truth = in_memory([("hat", ["A"]), ("bag", ["B"])], [("boot", ["C"])])
    vocabulary = ["bag", "hat", "boot"]
    documents, descriptions, questions = (
        Documents(csr_matrix(rows, dtype=np.float32), vocabulary)
        for rows in ([[0, 1, 0], [1, 0, 0]], np.diag([0, 0, 1]), [[0, 0, 1]])
    )
    task = replace(task, documents=documents, descriptions=descriptions)
    assert ranking(method(), task, questions).nodes[0, 0] == truth[0]


def test_predictions_do_not_depend_on_the_threads(method, monkeypatch):
    task, questions, _ = in_memory(corpus(WIDE, 20, 0, noise=9), corpus(WIDE, 10, 1, noise=9))

    def answer(threads):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        return [array.tolist() for array in ranking(method(), task, questions)]

    assert answer(1) == answer(5)


@pytest.mark.slow
def test_through_the_command_the_seed_matters_and_the_threads_do_not(project):
    write_table(project.folder / "wide/train.csv", corpus(WIDE, 20, 0, noise=9, signal=0))
    write_table(project.folder / "wide/test.csv", corpus(WIDE, 10, 1, noise=9, signal=0))
    runs = project.submit("svm", "--threads", 1, "--repeats", 2, dataset="wide")
    runs += project.submit("svm", "--threads", 3, dataset="wide")
    predictions = load_predictions(Database(), uuids := [run["uuid"] for run in runs])
    first, other_seed, other_threads = (predictions[uuid].ranking.tolist() for uuid in uuids)
    assert other_threads == first != other_seed


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("svm", {"shortlist": None, "negatives": None}),
        ("pa", {"shortlist": None}),
        ("poly-svm", {"shortlist": None, "negatives": None}),
        ("two-level-svm", {"shortlist": None, "level": 1}),
        ("online", {"shortlist": None}),
        ("hsvm", {"levels": "top-two", "beam": 1}),
        ("hsvm", {"levels": "last-but-one"}),
    ],
)
def test_the_other_forms_learn(classes, name, params):
    task, questions, truth = in_memory(corpus(WIDE, 6, seed=0), corpus(WIDE, 2, seed=1))
    assert (ranking(classes[name](**params), task, questions).nodes[:, 0] == truth).mean() > 0.9


@pytest.mark.parametrize(
    ("dataset", "floor"),
    [
        ("amazon-sample", 0.65),
        ("clinc150", 0.8),
        ("dbpedia-sample", 0.75),
        pytest.param("wordnet", 0.33, marks=pytest.mark.slow),
    ],
)
@pytest.mark.slow
def test_it_learns_each_real_corpus(method, shared, dataset, floor):
    assert accuracy(method(), shared / "data" / dataset) > floor


def test_it_reaches_its_floor_on_lshtc_task_2(request, method, shared):
    floors = {"centroid": 0.39, "hsvm": 0.26, "two-level-svm": 0.26}
    floor = floors.get(request.node.callspec.id, 0.3)
    assert accuracy(method(), shared / LSHTC_TASK2) >= floor


def accuracy(classifier, folder):
    task, questions, truth = real(folder)
    classifier.fit(task)
    return (classifier.predict(questions).nodes[:, 0] == truth).mean()
