"""Any hbench method as a scikit-learn estimator, and hbench's metrics as scorers."""

from dataclasses import replace
from functools import cache, partial
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_matrix, issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import make_scorer
from sklearn.utils.validation import check_is_fitted, validate_data

from hbench.authoring.targets import Targets, both_sides, require_lists_to_be_paths
from hbench.contract import Documents, Task
from hbench.data.problem import ranking_depth
from hbench.data.tables.rows import joined_text
from hbench.data.tables.typed import as_cell
from hbench.discovery.catalog import Catalog
from hbench.discovery.parameters import (
    Signature,
    describe_signature,
    divided,
    part_defaults,
    thresholds_of,
)
from hbench.discovery.parts import dotted
from hbench.errors import UsageError, suggestion
from hbench.labels import label_matrix
from hbench.metrics import SCORES, evaluate
from hbench.models.fitted import Fitted
from hbench.taxonomy import Taxonomy
from hbench.text.counts import Vocabulary, count_terms, keep_training_terms
from hbench.workers.machine import usable_cores


class Estimator(ClassifierMixin, BaseEstimator):
    """`hbench.Estimator("svm", C=2)`, for `Pipeline` and `GridSearchCV`. It runs in this process.

    `method` is a name, a .py file or a class. `X` is texts, a frame whose columns are joined, or a
    matrix of counts. `y` is paths as `A > B`, which `predict` also returns, or a column for each
    level. For several labels it is a Python set for each document, or a 0/1 table, and `predict`
    answers in that form. A part's setting is `learner__C` or `learner.C`.
    """

    def __init__(self, method: str | type = "svm", seed: int = 0, **params: Any) -> None:
        self.method, self.seed, self.params = method, seed, params

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"method": self.method, "seed": self.seed, **self.params}

    def set_params(self, **params: Any) -> Self:
        self.method, self.seed = params.pop("method", self.method), params.pop("seed", self.seed)
        # The latest comes last, so that it outranks another spelling of itself.
        self.params = {k: v for k, v in self.params.items() if k not in params} | params
        return self

    def fit(self, X: Any, y: Any) -> Self:
        for stale in ("n_features_in_", "feature_names_in_"):
            self.__dict__.pop(stale, None)
        targets, counted = Targets.of(y), self._documents(X, reset=True)
        if targets.form == "one":
            require_lists_to_be_paths(y)
        if len(targets.rows) != len(counted):
            raise ValueError(f"{len(counted)} documents have {len(targets.rows)} labels")
        tree = self.taxonomy_ = Taxonomy.from_paths(targets.given)
        labels = targets.labels(tree)
        [documents] = keep_training_terms([counted])
        blank = csr_matrix((len(tree), len(documents.vocabulary)), dtype=np.float32)
        descriptions = Documents(blank, documents.vocabulary, documents.texts and [""] * len(tree))
        constructor = _constructor(self.method) if isinstance(self.method, str) else self.method
        signature = describe_signature(constructor)
        params, text_options = divided(signature, _with_dots(signature, self.params))
        depth = ranking_depth(labels)
        task = Task(documents, labels, tree, descriptions, self.seed, usable_cores(), depth=depth)
        thresholds = thresholds_of(signature, self.params)
        self.fitted_ = Fitted.fit(partial(constructor, **params), text_options, task, thresholds)
        self.vocabulary_ = Vocabulary(documents.vocabulary)
        self.targets_, self.classes_ = replace(targets, rows=[]), targets.classes
        return self

    def predict(self, X: Any) -> Any:
        check_is_fitted(self)
        documents = self.vocabulary_.recount(self._documents(X, reset=False))
        chosen = self.fitted_.chosen(self.fitted_.answer(documents))
        return self.targets_.written(chosen, self.taxonomy_)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy: on sets, the share of documents that are given exactly theirs."""
        tree, *sides = both_sides(y, self.predict(X))
        true, chosen = (label_matrix(side, len(tree)) for side in sides)
        return float(np.average((true != chosen).getnnz(axis=1) == 0, weights=sample_weight))

    def _documents(self, X: Any, reset: bool) -> Documents:
        """After `fit`, they must be of the same kind, and a table must have the same columns."""
        texts = _texts(X)
        if reset:
            self.reads_texts_ = texts is not None
        elif self.reads_texts_ != (texts is not None):
            kind = "texts" if self.reads_texts_ else "a matrix of counts"
            raise ValueError(f"it was fitted on {kind}, so X must be that too")
        is_table = texts is None or np.asarray(X, object).ndim == 2
        if is_table and (reset or hasattr(self, "n_features_in_")):
            validate_data(self, X, reset=reset, skip_check_array=True)
        return _counts(X) if texts is None else count_terms(texts)[0]


def scorer(metric: str) -> Any:
    """For `scoring=`. As scikit-learn expects, `tree_error` is negated so that higher is better."""
    # A scorer sees no ranking, and no taxonomy but the labels' own.
    computed = {name for y in (["any"], [{"any"}]) for name in evaluate(*both_sides(y, y))}
    if metric not in (known := sorted(computed.intersection(SCORES) - {"h_macro_f1"})):
        raise UsageError(f"There is no scorer {metric!r}.{suggestion(metric, known)}")
    return make_scorer(_score, metric=metric, greater_is_better=metric != "tree_error")


def _score(truth: Any, predicted: Any, metric: str) -> float:
    metrics = evaluate(*both_sides(truth, predicted))
    if metric not in metrics:
        raise UsageError(f"{metric} is not defined for these labels.")
    return float(metrics[metric])


@cache
def _constructor(name: str) -> Any:
    offer = Catalog([name]).method(name)
    return offer.plugin.registry("classifiers")[offer.name]


def _with_dots(signature: Signature, params: dict[str, Any]) -> dict[str, Any]:
    """`learner__C` as `learner.C`. Other names keep their underscores: a pipeline has its own."""
    parts = part_defaults(signature)
    settings = {
        name.replace("__", ".", name.partition("__")[0] in parts): value
        for name, value in params.items()
        if name not in parts
    }
    return dotted(parts, {name: params[name] for name in params.keys() & parts}) | settings


def _texts(X: Any) -> list[str] | None:
    """None for a matrix of numbers. A missing text is an empty one."""
    if issparse(X):
        return None
    cells = X if isinstance(X, np.ndarray) else np.asarray(X, object)
    if cells.ndim not in (1, 2):
        raise ValueError("X must be a list of texts, a frame of texts or a matrix of counts")
    if cells.ndim == 1:
        cells = cells[:, None]
    elif cells.dtype.kind in "biuf" or (
        not any(isinstance(cell, str) for cell in cells.flat) and any(map(as_cell, cells.flat))
    ):
        return None
    return [joined_text(list(map(as_cell, row)), range(len(row))) for row in cells.tolist()]


def _counts(X: Any) -> Documents:
    counts = csr_matrix(X, dtype=np.float32)
    if not (np.isfinite(counts.data) & (counts.data >= 0)).all():
        raise ValueError("X must hold counts or other weights that are finite and not negative")
    return Documents(counts, list(map(str, range(counts.shape[1]))))
