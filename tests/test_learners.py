import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.utils.metaestimators import available_if

import hbench
from hbench.models.answers import checked_answer
from support import SHOP, STRATEGIES, corpus, in_memory, ranking


class Descending(ClassifierMixin, BaseEstimator):
    """Logistic regression with its classes, and so its columns, from last to first."""

    def __init__(self, gives="predict"):
        self.gives = gives

    def fit(self, X, y):
        self.inner_ = LogisticRegression(C=100).fit(X, -np.asarray(y))
        self.classes_ = -self.inner_.classes_
        return self

    def predict(self, X):
        return -self.inner_.predict(X)

    @available_if(lambda self: self.gives == "predict_proba")
    def predict_proba(self, X):
        return self.inner_.predict_proba(X)

    @available_if(lambda self: self.gives == "decision_function")
    def decision_function(self, X):
        return self.inner_.decision_function(X)


@pytest.mark.parametrize("gives", ["decision_function", "predict_proba", "predict"])
@pytest.mark.parametrize("method", ["flat", "lcn", "lcpn", "lcl", "from_sklearn"])
def test_a_learners_columns_follow_its_classes(classes, method, gives):
    task, questions, truth = in_memory(corpus(SHOP, 12, seed=0), corpus(SHOP, 4, seed=1))
    if method in STRATEGIES:
        classifier = classes[method](learner={"name": f"{__name__}.Descending", "gives": gives})
    else:
        classifier = hbench.from_sklearn(Descending(gives))()
    answer = checked_answer(ranking(classifier, task, questions), len(truth), len(task.taxonomy))
    assert (answer.ranking.nodes[:, 0] == truth).all()


@pytest.mark.parametrize(
    ("strategy", "place"),
    [("lcpn", "at 'Men', on 10"), ("lcn", "at 'Men > Hats', on 10"), ("lcl", "at level 2, on 26")],
)
def test_a_learner_that_fails_at_one_node_names_it(classes, strategy, place):
    task, _, _ = in_memory([*corpus(SHOP[:1] + SHOP[2:], 8, 0), *corpus(SHOP[1:2], 2, 0)])
    folded = {"name": "sklearn.calibration.CalibratedClassifierCV", "cv": 3}
    with pytest.raises(RuntimeError, match=f"failed {place} documents: ValueError: .*3-fold"):
        classes[strategy](learner=folded).fit(task)
