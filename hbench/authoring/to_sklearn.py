"""Any hbench method as a scikit-learn estimator, and hbench's metrics as scorers."""

from collections.abc import Sequence
from functools import cache
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_matrix, issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import make_scorer
from sklearn.utils.validation import check_is_fitted

from hbench.contract import Documents, Task
from hbench.data.tables.typed import as_cell
from hbench.discovery.catalog import Catalog
from hbench.discovery.parameters import describe_signature, divided
from hbench.errors import UsageError, suggestion
from hbench.metrics import SCORES, evaluate
from hbench.models.answers import as_ranking, checked_answer
from hbench.models.fitted import Fitted
from hbench.taxonomy import Taxonomy
from hbench.text.counts import Vocabulary, count_terms, keep_training_terms
from hbench.workers.machine import usable_cores


class Estimator(ClassifierMixin, BaseEstimator):
    """`hbench.Estimator("svm", C=2)`, for `Pipeline` and `GridSearchCV`. It runs in this process.

    `method` is a name, a .py file or a class. `X` is texts or a matrix of counts. `y` is paths as
    `A > B`, which `predict` also returns, or a column for each level.
    """

    def __init__(self, method: str | type = "svm", seed: int = 0, **params: Any) -> None:
        self.method, self.seed, self.params = method, seed, params

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"method": self.method, "seed": self.seed, **self.params}

    def set_params(self, **params: Any) -> Self:
        self.method, self.seed = params.pop("method", self.method), params.pop("seed", self.seed)
        self.params = self.params | params
        return self

    def fit(self, X: Any, y: Any) -> Self:
        paths, counted = _paths(y), _documents(X)
        if len(paths) != len(counted):
            raise ValueError(f"{len(counted)} documents have {len(paths)} labels")
        tree = self.taxonomy_ = Taxonomy.from_paths(paths)
        labels = np.array([tree.node(path) for path in paths], np.int32)
        [documents] = keep_training_terms([counted])
        blank = csr_matrix((len(tree), len(documents.vocabulary)), dtype=np.float32)
        descriptions = Documents(blank, documents.vocabulary, documents.texts and [""] * len(tree))
        constructor = _constructor(self.method) if isinstance(self.method, str) else self.method
        params, text_options = divided(describe_signature(constructor), self.params)
        task = Task(documents, labels, tree, descriptions, self.seed, usable_cores())
        self.fitted_ = Fitted.fit(constructor(**params), text_options, task)
        self.vocabulary_ = Vocabulary(documents.vocabulary)
        # A plain label, such as a number, comes back as it was given.
        self.labels_ = np.array([tree.label(node) for node in range(len(tree))], object)
        if np.ndim(given := np.asarray(y, object)) == 1 and not isinstance(given[0], list | tuple):
            self.labels_[labels] = given
        self.classes_ = np.array(sorted(set(self.labels_[labels])))
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        documents = self.vocabulary_.recount(_documents(X))
        answer = checked_answer(
            self.fitted_.predict(documents), len(documents), len(self.taxonomy_)
        )
        return np.array(self.labels_[as_ranking(answer).nodes[:, 0]].tolist())

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        right = [a == b for a, b in zip(_paths(y), _paths(self.predict(X)), strict=True)]
        return float(np.average(right, weights=sample_weight))


def scorer(metric: str) -> Any:
    """For `scoring=`. As scikit-learn expects, `tree_error` is negated so that higher is better."""
    if metric not in (known := [name for name in SCORES if name != "top5_accuracy"]):
        raise UsageError(f"There is no scorer {metric!r}.{suggestion(metric, known)}")
    return make_scorer(_score, metric=metric, greater_is_better=metric != "tree_error")


def _score(truth: Any, predicted: Any, metric: str) -> float:
    sides = _paths(truth), _paths(predicted)
    tree = Taxonomy.from_paths(path for side in sides for path in side)
    return float(evaluate(tree, *([tree.node(path) for path in side] for side in sides))[metric])


@cache
def _constructor(name: str) -> Any:
    offer = Catalog([name]).method(name)
    return offer.plugin.registry("classifiers")[offer.name]


def _paths(labels: Any) -> list[tuple[str, ...]]:
    def path(label: Any) -> Sequence[Any]:
        return label if isinstance(label, list | tuple) else str(label).split(Taxonomy.SEPARATOR)

    rows = np.asarray(labels, object).tolist()
    return [tuple(filter(None, (str(as_cell(name)).strip() for name in path(row)))) for row in rows]


def _documents(X: Any) -> Documents:
    if not issparse(X) and np.asarray(X, object).ndim == 1:
        return count_terms(list(X))[0]
    counts = csr_matrix(X, dtype=np.float32)
    if counts.data.min(initial=0) < 0:
        raise ValueError("X must hold counts or other weights that are not negative")
    return Documents(counts, list(map(str, range(counts.shape[1]))))
