import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.tree import ExtraTreeClassifier

import hbench
from support import SHOP, corpus, in_memory, ranking

ROWS = corpus(SHOP, 12, seed=0)
TEXTS, LABELS = [text for text, _ in ROWS], [" > ".join(path) for _, path in ROWS]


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
