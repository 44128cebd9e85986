"""Any scikit-learn classifier as a learner."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pkgutil import resolve_name
from typing import Any

import numpy as np

import hbench
from hbench_plugins.strategies.decomposition import Decomposition, Subproblem
from hbench_plugins.strategies.learners.heads import Heads
from hbench_plugins.strategies.learners.linear import MARGIN_SHARPNESS
from hbench_plugins.strategies.tree import Tree


def from_import_path(path: str) -> Callable[..., "EstimatorLearner"]:
    """A constructor that takes the classifier's own parameters."""
    try:
        classifier = resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise hbench.UsageError(f"It cannot be imported: {error}.") from None
    if not all(hasattr(classifier, name) for name in ("fit", "predict", "get_params")):
        raise hbench.UsageError("It is not the class of a scikit-learn classifier.")

    @wraps(classifier, assigned=(), updated=())
    def construct(**settings: Any) -> EstimatorLearner:
        return EstimatorLearner(classifier(**settings))

    return construct


@dataclass(frozen=True)
class EstimatorLearner:
    estimator: Any

    def fit(
        self, vectors: hbench.Vectors, decomposition: Decomposition, task: hbench.Task
    ) -> "Estimators":
        def train(own: hbench.Vectors, subproblem: Subproblem) -> EstimatorHead:
            try:
                return self._train(own, subproblem, task.seed)
            except MemoryError:
                raise
            except Exception as error:
                place = _place(subproblem.branches, decomposition.tree, task.taxonomy)
                raise RuntimeError(
                    f"the learner failed {place}, on {len(subproblem.documents):,} documents: "
                    f"{type(error).__name__}: {error}"
                ) from error

        if decomposition.sets:
            decomposition = decomposition.one_vs_rest()
        return Estimators.fit(train, vectors, decomposition, task)

    def _train(self, vectors: hbench.Vectors, subproblem: Subproblem, seed: int) -> "EstimatorHead":
        """A document with a right output at several levels is shown once for each."""
        from sklearn.base import clone

        if subproblem.targets.shape[1] == 1:
            return EstimatorHead(None, subproblem.parents)
        rows, outputs = subproblem.targets.nonzero()
        estimator, given = clone(self.estimator), self.estimator.get_params()
        if given.get("random_state", 0) is None:
            estimator.set_params(random_state=seed)
        if given.get("n_neighbors", 0) > len(rows):
            estimator.set_params(n_neighbors=len(rows))
        try:
            return EstimatorHead(estimator.fit(vectors[rows], outputs), subproblem.parents)
        except TypeError as error:
            if "dense data is required" not in str(error):
                raise
        terms = np.unique(vectors.indices)  # type: ignore[union-attr]
        estimator.fit(_dense(vectors[rows], terms), outputs)
        return EstimatorHead(estimator, subproblem.parents, terms)


@hbench.storable("estimator")
@dataclass(frozen=True)
class EstimatorHead:
    estimator: hbench.Pickled
    """None where its one output was right for every document."""
    parents: hbench.Ids
    terms: hbench.Ids | None = None
    """The columns that it was shown, if it takes only dense arrays."""
    sharpness: float = MARGIN_SHARPNESS
    least_chance: float = 1e-6

    def logits(self, vectors: hbench.Vectors) -> np.ndarray:
        """A node is at least as likely as any below it, which a flat classifier cannot know."""
        logits = self._own_logits(vectors)
        if hasattr(self.estimator, "classes_"):  # Its columns follow them, in whatever order.
            logits = logits[:, np.argsort(self.estimator.classes_)]
        logits = np.asfortranarray(logits)
        for output in np.flatnonzero(self.parents >= 0)[::-1]:
            above = logits[:, self.parents[output]]
            np.maximum(above, logits[:, output], out=above)
        return logits

    def _own_logits(self, vectors: hbench.Vectors) -> np.ndarray:
        if (model := self.estimator) is None:
            return np.full((vectors.shape[0], 1), -np.log(self.least_chance))
        vectors = vectors if self.terms is None else _dense(vectors, self.terms)
        if hasattr(model, "decision_function"):
            margins = np.asarray(model.decision_function(vectors), float)
            margins = margins[:, None] * [-0.5, 0.5] if margins.ndim == 1 else margins
            if margins.shape[1] != len(model.classes_):
                raise ValueError("the learner must give one score for each class")
            return margins * (1 if hasattr(model, "predict_proba") else self.sharpness)
        if hasattr(model, "predict_proba"):
            chances = model.predict_proba(vectors)
        else:
            chances = model.predict(vectors)[:, None] == model.classes_
        return np.asarray(np.log(chances + self.least_chance))


@hbench.storable("estimators")
@dataclass(frozen=True)
class Estimators(Heads):
    heads: list[EstimatorHead]


def _place(branches: np.ndarray, tree: Tree, taxonomy: hbench.Taxonomy) -> str:
    """Where the model of these branches stands, as `per_node` and `per_level` name it."""
    homes = branches if len(branches) == 1 else np.unique(tree.parents[branches])
    if len(homes) == 1:
        return f"at {taxonomy.label(tree.nodes[homes[0]])!r}" if homes[0] else "at the root"
    levels = np.unique(tree.levels[branches])
    return f"at level {levels[0]}" if len(levels) == 1 else "on the whole tree"


def _dense(vectors: Any, terms: np.ndarray) -> np.ndarray:
    return np.asarray(vectors[:, terms].toarray())
