"""Any scikit-learn classifier or text pipeline as an hbench method."""

import inspect
from typing import Any

import numpy as np

from hbench.contract import RANKED, Documents, Ranking, Task
from hbench.descriptions import with_descriptions
from hbench.labels import are_sets

_SCORES_PER_BATCH = 5_000_000


def from_sklearn(estimator: Any, *, texts: bool | None = None, descriptions: bool = True) -> type:
    """A classifier class to register: `{"nb": hbench.from_sklearn(ComplementNB())}`.

    A pipeline that holds a text vectoriser is given the texts, and anything else sublinear TF-IDF;
    `texts` overrides that. Each class's description is one more training document, unless
    `descriptions` is false. The estimator's parameters become the method's. On sets of labels,
    one that cannot learn them is trained one-vs-rest.
    """
    from sklearn.base import clone  # Slow to import, and the caller has already done so.

    parameters = estimator.get_params()
    if texts is None:
        texts = any(hasattr(part, "build_analyzer") for part in parameters.values())

    class Adapter(_Adapter):
        needs = {"texts"} if texts else set()
        reads_descriptions = descriptions

        def __init__(self, **params: Any) -> None:
            # JSON has only lists, and scikit-learn wants a range as a tuple.
            tuples = {k: tuple(v) for k, v in params.items() if isinstance(parameters[k], tuple)}
            self.estimator = clone(estimator).set_params(**params | tuples)

    keywords = (
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=value)
        for name, value in parameters.items()
        if name.isidentifier()
    )
    Adapter.__signature__ = inspect.Signature(list(keywords))  # type: ignore[attr-defined]
    Adapter.__doc__ = f"scikit-learn's {' '.join(repr(estimator).split())}"
    return Adapter


class _Adapter:
    estimator: Any
    needs: set[str]
    reads_descriptions: bool
    multilabel = True
    # Models that were saved without these have one label and the usual depth.
    of_sets, depth = False, RANKED

    def fit(self, task: Task) -> None:
        from hbench.authoring.tfidf import SublinearTfidf

        if self._scorer() is None:  # One-vs-rest needs scores.
            task = task.once_for_each_label()
        task = with_descriptions(task) if self.reads_descriptions else task
        self.of_sets, self.depth = are_sets(task.labels), task.depth
        unset = [name for name, value in self.estimator.get_params().items() if value is None]
        self.estimator.set_params(**{n: task.seed for n in unset if n.endswith("random_state")})
        if not self.needs:
            self.weighting = SublinearTfidf().fit(task.documents.counts)
        # Some estimators insist on classes numbered from 0.
        self.classes = np.unique(task.label_matrix.indices)
        if self.of_sets:
            self.estimator, target = _for_sets(self.estimator, task.label_matrix[:, self.classes])
        else:
            target = np.searchsorted(self.classes, task.labels)
        self.estimator.fit(self._features(task.documents), target)

    def predict(self, documents: Documents) -> np.ndarray | Ranking:
        scorer, features = self._scorer(), self._features(documents)
        if scorer is None:
            return np.asarray(self.classes[self.estimator.predict(features)])
        size = max(1, _SCORES_PER_BATCH // len(self.classes))
        batches = (features[start : start + size] for start in range(0, len(documents), size))
        parts = [self._top(scorer(batch)) for batch in batches]
        return Ranking(*map(np.concatenate, zip(*parts, strict=True)))

    def _scorer(self) -> Any:
        found = (getattr(self.estimator, n, None) for n in ("decision_function", "predict_proba"))
        return next(filter(None, found), None)

    def _features(self, documents: Documents) -> Any:
        return documents.texts if self.needs else self.weighting.transform(documents.counts)

    def _top(self, scores: Any) -> Ranking:
        if isinstance(scores, list):  # For each label, the chances of 0 and 1, or of 1 alone.
            scores = np.column_stack([chances[:, -1] for chances in scores])
        if scores.ndim == 1:  # For two classes, the margin of the second.
            scores = np.column_stack([-scores, scores])
        classes = self.classes
        if not self.of_sets:  # The columns follow `classes_`, which need not ascend.
            classes = classes[getattr(self.estimator, "classes_", slice(None))]
        if scores.shape[1] != len(classes):
            raise ValueError("the estimator must give one score for each class")
        rows, places, scores = np.arange(len(scores)), [], scores.astype(float)
        # Repeated argmax breaks ties as the estimator's own predict does, and beats a full sort.
        remaining = np.maximum(scores, np.finfo(float).min)
        for _ in range(min(self.depth, scores.shape[1])):
            places.append(remaining.argmax(axis=1))
            remaining[rows, places[-1]] = -np.inf
        top = np.column_stack(places)
        return Ranking(classes[top], np.take_along_axis(scores, top, axis=1))


def _for_sets(estimator: Any, labels: Any) -> tuple[Any, Any]:
    """An estimator that learns sets, and the 0/1 table of labels as it takes them."""
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.pipeline import Pipeline
    from sklearn.utils import get_tags

    if isinstance(estimator, Pipeline):  # Its vectoriser is fitted once, not for each label.
        name, last = estimator.steps[-1]
        last, target = _for_sets(last, labels)
        return estimator.set_params(**{name: last}), target
    labels = labels.astype(np.int32)  # scikit-learn numbers the columns in this type too.
    if isinstance(estimator, OneVsRestClassifier):
        return estimator, labels
    tags = get_tags(estimator).classifier_tags if hasattr(estimator, "__sklearn_tags__") else None
    if tags and tags.multi_label:
        return estimator, labels.toarray()
    return OneVsRestClassifier(estimator), labels
