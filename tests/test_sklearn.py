import pickle
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix, issparse
from sklearn.base import BaseEstimator
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC
from sklearn.tree import ExtraTreeClassifier

import hbench
from hbench import kernels
from hbench.labels import matrix_of_sets
from hbench.text.counts import count_terms, keep_training_terms
from support import SHOP, corpus, in_memory, ranking

ROWS = corpus(SHOP, 12, seed=0)
TEXTS, LABELS = [text for text, _ in ROWS], [" > ".join(path) for _, path in ROWS]
TOPICS = ["Art > Film", "Art > Music", "Sport > Golf", "Sport > Judo", "Travel"]
PAIRS = list(combinations(range(len(TOPICS)), 2)) * 8
SET_TEXTS = [" ".join(f"topic{n}" for n in pair) for pair in PAIRS]


@pytest.mark.parametrize(
    "estimator",
    [LinearSVC(), NearestCentroid(), make_pipeline(TfidfVectorizer(), LogisticRegression())],
)
@pytest.mark.filterwarnings("ignore")
def test_an_estimator_becomes_a_conforming_method(estimator):
    for check in hbench.CHECKS:
        if "one_document" not in check.__name__ or not isinstance(estimator, NearestCentroid):
            check(hbench.from_sklearn(estimator))


@pytest.mark.parametrize("paths", [SHOP, SHOP[:2]])
def test_the_adapter_answers_as_the_estimator_does(paths):
    task, questions, _ = in_memory(corpus(paths, 9, 0, signal=0), corpus(paths, 9, 1, signal=0))
    for learner in (LinearSVC(random_state=0), ExtraTreeClassifier(random_state=0)):
        pipeline = make_pipeline(CountVectorizer(), learner)
        found = ranking(hbench.from_sklearn(pipeline)(), task, questions).nodes[:, 0]
        assert (
            found == pipeline.fit(task.documents.texts, task.labels).predict(questions.texts)
        ).all()


def test_one_line_makes_a_plugin_with_the_estimators_parameters(project):
    (project.folder / "line.py").write_text(
        "import hbench\nfrom sklearn.naive_bayes import MultinomialNB\n"
        "hbench_classifiers = hbench.hookimpl(lambda: {'nb': hbench.from_sklearn(MultinomialNB())})"
    )
    [run] = project.submit("line.py", "-p", "alpha=0.1", "-p", "fit_prior=true")
    assert (run["params"], run["metrics"]["accuracy"]) == ({"alpha": 0.1}, 1)
    assert "Did you mean 'alpha'" in project.refusal("submit", "line.py", "-p", "alpa=1")


def test_a_method_works_in_a_pipeline_and_a_grid_search():
    pipeline = make_pipeline(CountVectorizer(), hbench.Estimator("svm", epochs=3))
    grid = {"estimator__prune": [1000, 0.1]}
    search = GridSearchCV(pipeline, grid, scoring=hbench.scorer("h_f"), cv=3).fit(TEXTS, LABELS)
    assert (search.best_params_, search.best_score_) == ({"estimator__prune": 0.1}, 1)
    assert search.predict(["toys0 toys1"]).tolist() == ["Toys"]


def test_it_takes_texts_and_any_form_of_label():
    levels = np.array([[*path, None, None][:3] for _, path in ROWS])
    assert hbench.Estimator("centroid", stem=True).fit(TEXTS, levels).score(TEXTS, LABELS) == 1
    numbers = np.unique(LABELS, return_inverse=True)[1]
    assert (hbench.Estimator("centroid").fit(TEXTS, numbers).predict(TEXTS) == numbers).all()
    errors = cross_val_score(
        hbench.Estimator("majority"), TEXTS, LABELS, scoring=hbench.scorer("tree_error"), cv=2
    )
    assert errors.tolist() == [-(0 + 2 + 4 + 5 + 3) / 5] * 2


@pytest.mark.parametrize("estimator", [LinearSVC(), make_pipeline(TfidfVectorizer(), LinearSVC())])
def test_the_adapter_learns_from_class_descriptions(estimator):
    tree = hbench.Taxonomy.from_paths([["a"], ["b"], ["c"]])
    *training, questions = count_terms(["ant", "bee"], ["", "", "a cat purrs"], ["cat"])
    documents, descriptions, questions = keep_training_terms(training, questions)
    task = hbench.Task(documents, np.array([0, 1]), tree, descriptions)
    assert ranking(hbench.from_sklearn(estimator)(), task, questions).nodes[0, 0] == 2
    without = hbench.from_sklearn(estimator, descriptions=False)()
    assert 2 not in ranking(without, task, questions).nodes


def test_the_adapter_keeps_the_meaning_of_vectors_that_are_already_weighted():
    task, questions, truth = in_memory(ROWS, corpus(SHOP, 4, seed=1))
    faint = replace(questions, counts=questions.counts / 20)
    assert (ranking(hbench.from_sklearn(LinearSVC())(), task, faint).nodes[:, 0] == truth).all()


def test_its_weighting_is_scikit_learns_on_counts_and_ours_on_any_values():
    counts = in_memory(ROWS)[0].documents.counts
    theirs = TfidfTransformer(sublinear_tf=True).fit_transform(counts).toarray()
    assert hbench.SublinearTfidf().fit_transform(counts).toarray() == pytest.approx(
        theirs, abs=1e-6
    )
    counts.data *= np.random.default_rng(0).uniform(0, 2, counts.nnz)
    found = hbench.SublinearTfidf().fit_transform(counts).toarray()
    assert found == pytest.approx(kernels.TfIdf.fit(counts)(counts).toarray(), abs=1e-6)


def test_predict_refuses_data_of_another_width_or_kind():
    counts = CountVectorizer().fit_transform(TEXTS)
    on_counts = hbench.Estimator("centroid").fit(counts, LABELS)
    assert on_counts.score(counts.toarray(), LABELS) == 1
    with pytest.raises(ValueError, match=f"expecting {counts.shape[1]} features"):
        on_counts.predict(counts[:, 1:])
    with pytest.raises(ValueError, match="fitted on a matrix"):
        on_counts.predict(TEXTS)
    with pytest.raises(ValueError, match="fitted on texts"):
        on_counts.fit(TEXTS, LABELS).predict(counts)


@pytest.mark.parametrize("learner", ["sklearn.svm.LinearSVC", {"name": "sklearn.svm.LinearSVC"}])
def test_a_parts_settings_are_spelt_as_scikit_learn_does(learner):
    estimator = hbench.Estimator("flat", learner=learner, **{"learner.C": 1})
    search = GridSearchCV(estimator, {"learner__C": [3]}, cv=2).fit(TEXTS, LABELS)
    [model] = search.best_estimator_.fitted_.classifier.models
    assert (model.heads[0].estimator.C, search.best_score_) == (3, 1)


def test_numbers_among_names_are_names_and_a_missing_label_is_refused():
    estimator = hbench.Estimator("centroid").fit(["ant", "bee", "cat"], [1, "b", 2.0])
    assert estimator.classes_.tolist() == ["1", "2", "b"]
    assert estimator.predict(["cat", "bee"]).tolist() == ["2", "b"]
    assert estimator.score(["ant", "cat"], [1, 2.0]) == 1
    with pytest.raises(ValueError, match="no label at position 1"):
        estimator.fit(["ant", "bee"], [1, np.nan])


def test_a_missing_text_is_an_empty_one():
    estimator = hbench.Estimator("svm").fit([*TEXTS, None], [*LABELS, "Toys"])
    expected = estimator.predict(["", "", "", "menhats0"]).tolist()
    assert estimator.predict([None, np.nan, pd.NA, "menhats0"]).tolist() == expected
    assert estimator.predict(pd.DataFrame({"text": [np.nan]})).tolist() == expected[:1]


def test_a_frame_has_a_document_in_each_row():
    frame = pd.DataFrame({"title": "item", "body": TEXTS})
    estimator = hbench.Estimator("centroid").fit(frame, pd.Series(LABELS))
    assert estimator.predict(frame).tolist() == estimator.predict(TEXTS).tolist() == LABELS
    with pytest.raises(ValueError, match="feature names"):
        estimator.predict(frame.assign(label=LABELS))


@pytest.mark.parametrize("metric", ["p_at_5", "top5_accuracy", "h_macro_f1"])
def test_there_is_no_scorer_that_would_need_a_ranking_or_the_whole_taxonomy(metric):
    with pytest.raises(hbench.UsageError, match="no scorer"):
        hbench.scorer(metric)


@pytest.mark.parametrize("params", [{}, {"stem": True}])
def test_an_estimator_that_has_predicted_can_be_pickled(params):
    estimator = hbench.Estimator("svm", **params).fit(TEXTS, LABELS)
    assert estimator.predict(TEXTS).tolist() == LABELS
    assert pickle.loads(pickle.dumps(estimator)).predict(TEXTS).tolist() == LABELS


class Unscored(BaseEstimator):
    def fit(self, X, y):
        self.inner_ = LinearSVC().fit(X, y)

    def predict(self, X):
        return self.inner_.predict(X)


@pytest.mark.parametrize(
    "estimator",
    [
        LinearSVC(),
        make_pipeline(TfidfVectorizer(), LogisticRegression()),
        OneVsRestClassifier(LinearSVC()),
        KNeighborsClassifier(),
        RidgeClassifier(),
        Unscored(),
    ],
)
def test_the_adapter_learns_sets(estimator):
    tree = hbench.Taxonomy.from_paths(topic.split(" > ") for topic in TOPICS)
    documents, blank = count_terms(SET_TEXTS, [""] * len(tree))
    truth = tree.leaves[np.array(PAIRS)]
    task = hbench.Task(documents, matrix_of_sets(truth, len(tree)), tree, blank, depth=3)
    adapter = hbench.from_sklearn(estimator)()
    for _ in range(2):  # Learning where to cut may take a first fit.
        adapter.fit(task)
    answer = adapter.predict(documents)
    if isinstance(estimator, Unscored):
        assert (answer[:, None] == truth).any(axis=1).all()
    else:
        assert answer.nodes.shape[1] == 3
        assert (np.sort(answer.nodes[:, :2]) == truth).all()


def test_the_adapter_keeps_hundreds_of_labels_apart():
    tree = hbench.Taxonomy.from_paths([f"{number:03}"] for number in range(300))
    documents, blank = count_terms([f"word{name}" for name in tree.names], [""] * len(tree))
    adapter = hbench.from_sklearn(LinearSVC(C=100))()
    adapter.fit(
        hbench.Task(documents, matrix_of_sets(tree.leaves[:, None], len(tree)), tree, blank)
    )
    assert (adapter.predict(documents).nodes[:, 0] == tree.leaves).all()


@pytest.mark.parametrize("form", ["sets", "array", "sparse", "frame"])
def test_sets_are_answered_in_the_form_that_they_came_in(form):
    sets = [{TOPICS[n] for n in pair} for pair in PAIRS]
    table = MultiLabelBinarizer(classes=TOPICS[::-1]).fit_transform(sets)
    frame = pd.DataFrame(table, columns=TOPICS[::-1])
    y = {"sets": sets, "array": table, "sparse": csr_matrix(table), "frame": frame}[form]
    estimator = hbench.Estimator("svm", thresholds="per-label")
    search = GridSearchCV(estimator, {"C": [1]}, scoring=hbench.scorer("example_f"), cv=2)
    found = search.fit(SET_TEXTS, y).predict(SET_TEXTS)
    assert issparse(found) == (form == "sparse")
    found = found.toarray() if form == "sparse" else found
    assert found.tolist() == (sets if form == "sets" else table.tolist())
    assert search.best_score_ == search.best_estimator_.score(SET_TEXTS, y) == 1


def test_scorers_on_sets_agree_with_scikit_learns():
    truth, guessed = np.random.default_rng(0).random((2, 50, len(TOPICS))) < 0.4
    guesser = hbench.Estimator()

    def predict(X):
        return guessed

    guesser.classes_, guesser.predict = np.array(TOPICS), predict
    for ours, average in (("micro_f", "micro"), ("macro_f1_mean", "macro")):
        theirs = f1_score(truth, guessed, average=average)
        assert hbench.scorer(ours)(guesser, None, truth) == pytest.approx(theirs)
    # The columns' names are paths, so their parents count too.
    above = [np.c_[side, side[:, :2].any(1), side[:, 2:4].any(1)] for side in (truth, guessed)]
    found = hbench.scorer("h_f")(guesser, None, pd.DataFrame(truth, columns=TOPICS))
    assert found == pytest.approx(f1_score(*above, average="micro"))
    with pytest.raises(hbench.UsageError, match="not defined"):
        hbench.scorer("tree_error")(guesser, None, truth)


def test_lists_are_paths_unless_they_look_like_sets():
    estimator = hbench.Estimator("centroid")
    assert estimator.fit(TEXTS, [list(path) for _, path in ROWS]).score(TEXTS, LABELS) == 1
    with pytest.raises(ValueError, match="as Python sets"):
        estimator.fit(["ant", "bee"], [["sport", "news"], ["news", "sport"]])
