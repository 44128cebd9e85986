"""Where to cut a ranking into a set of labels, learned on documents that were not trained on."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_matrix

from hbench.contract import Ranking
from hbench.discovery.parameters import Thresholds
from hbench.labels import class_sizes
from hbench.metrics import ranked_hits
from hbench.models.answers import Answer
from hbench.models.curve import Curve, fit_curve, rising_logistic
from hbench.models.features import FEATURES, ScoreScale, check_range, score_scale

_RIDGE = 0.1
_CANDIDATES = np.geomspace(0.02, 0.8, 24)
_POOLED_DOCUMENTS = 10
"""A label with this many held-out documents goes half by them, and half by the other labels."""


@dataclass(frozen=True)
class Cut(ScoreScale, Curve):
    """A chance for each ranked node, which never rises down a ranking, and how high it must be."""

    weights: list[float]
    threshold: float
    labels: list[int]
    thresholds: list[float]
    """Of those `labels`, ascending, that do not use `threshold`."""
    may_be_empty: bool
    """Otherwise the first node is always chosen."""

    def __post_init__(self) -> None:
        ScoreScale.__post_init__(self)
        Curve.__post_init__(self)
        if len(self.weights) != FEATURES or len(self.labels) != len(self.thresholds):
            raise ValueError("the calibration has too many or too few numbers")
        check_range("weights", self.weights)
        check_range("thresholds", [self.threshold, *self.thresholds], 0, 1)
        check_range("labels", np.diff([-1, *self.labels]).tolist(), 1)

    @classmethod
    def fit(
        cls, ranking: Ranking, truth: csr_matrix, thresholds: Thresholds, training: csr_matrix
    ) -> Self:
        """One threshold that is best for micro F, or one for each label that is for macro F.

        A set may be empty only if one in `training` is.
        """
        may_be_empty = not training.getnnz(axis=1).all()
        scale, real = score_scale(ranking, relative=False), ranking.nodes >= 0
        features, right = scale.features(ranking)[real], ranked_hits(truth, ranking.nodes)[real]
        weights = rising_logistic(features, right, np.zeros(FEATURES), _RIDGE)
        curve = fit_curve(features @ weights, right)
        chances = Curve(**curve).curved(features @ weights)
        always = (np.nonzero(real)[1] == 0) & (not may_be_empty)
        found: dict[str, Any] = {"labels": [], "thresholds": []}
        if thresholds == "global":
            found["threshold"] = _for_micro_f(chances, right, always, truth.nnz)
        else:
            sizes = class_sizes(truth, truth.shape[1])
            found = _for_macro_f(np.where(always, 1, chances), right, ranking.nodes[real], sizes)
        return cls(
            **vars(scale), **curve, **found, weights=weights.tolist(), may_be_empty=may_be_empty
        )

    def chances(self, ranking: Ranking) -> np.ndarray:
        """For each ranked node, the chance that it is one of the document's labels."""
        return np.where(ranking.nodes >= 0, self.curved(self.features(ranking) @ self.weights), 0)

    def chosen(self, answer: Answer, chances: np.ndarray | None = None) -> np.ndarray:
        """Which of the ranked nodes are in the set. A method's own choice stands."""
        if answer.sizes is not None:
            return answer.selected
        nodes = answer.ranking.nodes
        chances = self.chances(answer.ranking) if chances is None else chances
        least = np.full(nodes.shape, self.threshold)
        if self.labels:
            places = np.searchsorted(self.labels, nodes).clip(max=len(self.labels) - 1)
            own = np.take(self.labels, places) == nodes
            least[own] = np.take(self.thresholds, places[own])
        chosen = (chances > least) & (nodes >= 0)
        chosen[:, 0] |= not self.may_be_empty
        return np.asarray(chosen)


def _for_micro_f(chances: np.ndarray, right: np.ndarray, always: np.ndarray, true: int) -> float:
    # Equal chances are chosen together or not at all.
    levels, level_of = np.unique(-chances[~always], return_inverse=True)
    hits, claimed = (
        np.cumsum([counted[always].sum(), *np.bincount(level_of, counted[~always], len(levels))])
        for counted in (right, np.ones(len(right)))
    )
    best = np.argmax(hits / np.maximum(claimed + true, 1))
    return float(np.r_[1, -levels, 0][best : best + 2].mean())


def _for_macro_f(
    chances: np.ndarray, right: np.ndarray, nodes: np.ndarray, sizes: np.ndarray
) -> dict[str, Any]:
    """Most labels have too few documents to go by, so each leans on what is best for all."""
    [labels] = np.nonzero(sizes)

    def f1(threshold: float) -> np.ndarray:
        hits, claimed = (
            np.bincount(nodes[mask], minlength=len(sizes))[labels]
            for mask in (right & (chances > threshold), chances > threshold)
        )
        return np.asarray(2 * hits / (claimed + sizes[labels]))

    own = np.array(list(map(f1, _CANDIDATES)))
    pooled = own.sum(axis=1, keepdims=True) / max(len(labels), 1)
    best = _CANDIDATES[np.argmax(sizes[labels] * own + _POOLED_DOCUMENTS * pooled, axis=0)]
    threshold = float(_CANDIDATES[np.argmax(pooled)])
    other = best != threshold
    return {
        "threshold": threshold,
        "labels": labels[other].tolist(),
        "thresholds": best[other].tolist(),
    }
