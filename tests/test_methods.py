import pickle
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize

from hbench import Documents
from hbench.runs.answers import checked_answer
from hbench.runs.catalog import Catalog
from hbench.store.database import Database
from hbench.store.queries import load_predictions
from support import LSHTC_TASK2, METHODS, SHOP, corpus, in_memory, write_table

WIDE = list(product("abcd", "efg", "hijk"))


@pytest.fixture(scope="module")
def classes():
    offers = Catalog(METHODS).offers
    return {offer.name: offer.plugin.registry("classifiers")[offer.name] for offer in offers}


@pytest.fixture(params=METHODS)
def method(request, classes):
    return classes[request.param]


def ranking(classifier, task, questions):
    classifier.fit(task)
    answer = pickle.loads(pickle.dumps(classifier)).predict(questions)
    checked_answer(answer, len(questions), len(task.taxonomy))
    return answer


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


def test_predictions_depend_on_the_seed_and_not_on_the_threads(project):
    write_table(project.folder / "wide/train.csv", corpus(WIDE, 20, 0, noise=9, signal=0))
    write_table(project.folder / "wide/test.csv", corpus(WIDE, 10, 1, noise=9, signal=0))

    def predictions(*arguments):
        runs = project.submit(*arguments, dataset="wide")
        return [load_predictions(Database(), run["id"]).tolist() for run in runs]

    one_thread = predictions(*METHODS, "--threads", 1)
    assert predictions(*METHODS, "--threads", 3) == one_thread
    assert predictions("svm", "--seed", 1) != one_thread[:1]


@pytest.fixture(scope="module")
def dense():
    task, questions, _ = in_memory(corpus(WIDE, 3, 0, noise=9), corpus(WIDE, 1, 1, noise=9))
    weighting = TfidfTransformer(sublinear_tf=True).fit(task.documents.counts)
    vectors, queries = (
        weighting.transform(d.counts).toarray() for d in (task.documents, questions)
    )
    return task, questions, vectors, queries


def assert_ranks_by(scores, task, answer):
    """`scores` maps each class to its score for every document."""
    table = np.full((len(answer.nodes), len(task.taxonomy)), -np.inf)
    table[:, list(scores)] = np.column_stack(list(scores.values()))
    assert answer.scores == pytest.approx(np.take_along_axis(table, answer.nodes, 1), abs=2e-3)
    assert answer.scores[:, 0] == pytest.approx(table.max(axis=1), abs=2e-3)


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


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("svm", {"shortlist": None, "negatives": None}),
        ("pa", {"shortlist": None}),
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
        (LSHTC_TASK2, 0.3),
        ("data/amazon-sample", 0.65),
        ("data/clinc150", 0.8),
        ("data/dbpedia-sample", 0.75),
        ("data/wordnet", 0.33),
    ],
)
def test_every_method_runs_on_every_whole_corpus(project, shared, dataset, floor):
    runs = project.submit(*METHODS, "--memory", 1700, dataset=shared / dataset)
    assert {run["method"] for run in runs if run["metrics"]["accuracy"] > floor} == set(METHODS)
