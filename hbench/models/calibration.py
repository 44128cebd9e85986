"""From any method's scores to probabilities."""

from dataclasses import dataclass

import numpy as np

from hbench.contract import Ranking
from hbench.models.curve import Curve
from hbench.models.cut import Cut
from hbench.models.familiarity import Familiarity
from hbench.models.features import FEATURES, ScoreScale, check_range
from hbench.taxonomy import Taxonomy

_EPSILON = np.finfo(float).eps


@dataclass(frozen=True)
class Calibration(ScoreScale, Curve):
    """A softmax over a document's ranked nodes and "none of them", and a curve for the best.

    The defaults give the confidences of model files that lack those fields, so they cannot change.
    """

    weights: list[float]
    rescue: list[float]
    """For each level: how often the best node is right down to it, when no ranked node is right."""
    familiarity: Familiarity | None = None

    def __post_init__(self) -> None:
        ScoreScale.__post_init__(self)
        Curve.__post_init__(self)
        if len(self.weights) != FEATURES:
            raise ValueError("the calibration has too many or too few numbers")
        check_range("weights", self.weights)
        check_range("rescue", self.rescue, 0, 1)

    def validate(self, taxonomy: Taxonomy, terms: int) -> None:
        """Raises `ValueError` unless it suits this taxonomy and a vocabulary of that size."""
        if len(self.rescue) != taxonomy.height:
            raise ValueError("the calibration is for another taxonomy")
        if self.familiarity:
            self.familiarity.validate(taxonomy, terms)

    def chances(self, ranking: Ranking) -> np.ndarray:
        """For each ranked node, the chance that it is the true one, if the text is familiar."""
        chances = softmax(self.features(ranking) @ self.weights, ranking.nodes)
        if not self.knots:
            return chances
        first = chances[:, :1]
        best = self.curved(log_odds(first))
        # The others share what is left as they did before.
        others = chances[:, 1:] * (1 - best) / np.maximum(1 - first, _EPSILON)
        return np.concatenate([best, np.minimum(others, best)], axis=1)

    def backed_off(
        self,
        nodes: np.ndarray,
        chances: np.ndarray,
        rest: np.ndarray,
        taxonomy: Taxonomy,
        least: float,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The best node or its deepest ancestor that is `least` sure, or -1; and how sure.

        `rest` is the chance that the truth is not ranked, and yet as near as such misses are.
        """
        route = taxonomy.paths[nodes[:, 0]]
        under = taxonomy.paths[nodes] == route[:, None]
        sure = (under * chances[:, :, None]).sum(axis=1) + np.outer(rest, self.rescue)
        enough = (sure >= least) & (route >= 0)
        rows, level = np.arange(len(route)), enough.sum(axis=1) - 1
        stays = chances[:, 0] >= least
        best = np.where(stays, nodes[:, 0], np.where(level >= 0, route[rows, level], -1))
        return best, np.where(stays, chances[:, 0], sure[rows, level])


@dataclass(frozen=True)
class SetCalibration(Cut):
    """For sets of labels, where each ranked node has a chance of its own."""

    familiarity: Familiarity

    def validate(self, taxonomy: Taxonomy, terms: int) -> None:
        self.familiarity.validate(taxonomy, terms)


def softmax(logits: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """With "none of them" at logit 0."""
    logits = np.where(nodes >= 0, logits, -np.inf)
    top = np.maximum.reduce(logits, axis=1, keepdims=True, initial=0)
    odds = np.exp(logits - top)
    chances: np.ndarray = odds / (odds.sum(axis=1, keepdims=True) + np.exp(-top))
    return chances


def log_odds(chances: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(chances) - np.log1p(-chances))
