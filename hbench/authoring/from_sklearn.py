"""Any scikit-learn classifier or text pipeline as an hbench method."""

import inspect
from typing import Any

import numpy as np

from hbench.contract import RANKED, Documents, Ranking, Task
from hbench.descriptions import with_descriptions

_SCORES_PER_BATCH = 5_000_000


def from_sklearn(estimator: Any, *, texts: bool | None = None, descriptions: bool = True) -> type:
    """A classifier class to register: `{"nb": hbench.from_sklearn(ComplementNB())}`.

    A pipeline that holds a text vectoriser is given the texts, and anything else sublinear TF-IDF;
    `texts` overrides that. Each class's description is one more training document, unless
    `descriptions` is false. The estimator's parameters become the method's.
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

    def fit(self, task: Task) -> None:
        from hbench.authoring.tfidf import SublinearTfidf

        task = with_descriptions(task) if self.reads_descriptions else task
        unset = [name for name, value in self.estimator.get_params().items() if value is None]
        self.estimator.set_params(**{n: task.seed for n in unset if n.endswith("random_state")})
        if not self.needs:
            self.weighting = SublinearTfidf().fit(task.documents.counts)
        # Some estimators insist on classes numbered from 0.
        self.classes, numbers = np.unique(task.labels, return_inverse=True)
        self.estimator.fit(self._features(task.documents), numbers)

    def predict(self, documents: Documents) -> np.ndarray | Ranking:
        names = ("decision_function", "predict_proba")
        scorer = next((name for name in names if hasattr(self.estimator, name)), None)
        features = self._features(documents)
        if scorer is None:
            return np.asarray(self.classes[self.estimator.predict(features)])
        size = max(1, _SCORES_PER_BATCH // len(self.classes))
        batches = (features[start : start + size] for start in range(0, len(documents), size))
        parts = [self._top(getattr(self.estimator, scorer)(batch)) for batch in batches]
        return Ranking(*map(np.concatenate, zip(*parts, strict=True)))

    def _features(self, documents: Documents) -> Any:
        return documents.texts if self.needs else self.weighting.transform(documents.counts)

    def _top(self, scores: np.ndarray) -> Ranking:
        if scores.ndim == 1:  # For two classes, the margin of the second.
            scores = np.column_stack([-scores, scores])
        # The columns follow `classes_`, which need not ascend.
        classes = self.classes[getattr(self.estimator, "classes_", slice(None))]
        if scores.shape[1] != len(classes):
            raise ValueError("the estimator must give one score for each class")
        rows, places, scores = np.arange(len(scores)), [], scores.astype(float)
        # Repeated argmax breaks ties as the estimator's own predict does, and beats a full sort.
        remaining = np.maximum(scores, np.finfo(float).min)
        for _ in range(min(RANKED, scores.shape[1])):
            places.append(remaining.argmax(axis=1))
            remaining[rows, places[-1]] = -np.inf
        top = np.column_stack(places)
        return Ranking(classes[top], np.take_along_axis(scores, top, axis=1))
