"""From any method's scores to probabilities, learned on documents that it was not trained on."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hbench.contract import Ranking
from hbench.taxonomy import Taxonomy

_RIDGE = 0.1


@dataclass(frozen=True)
class Calibration:
    """A softmax over a document's ranked nodes and "none of them"."""

    centre: float
    spread: float
    positive: bool
    """Whether scores are like votes or cosines, whose ratios mean something."""
    weights: list[float]
    rescue: list[float]
    """For each level: how often the best node is right down to it, when no ranked node is right."""

    @classmethod
    def fit(cls, ranking: Ranking, truth: np.ndarray, taxonomy: Taxonomy) -> Self:
        from scipy.optimize import minimize  # Slow to import, and predicting does not need it.

        scores = ranking.scores[(ranking.nodes >= 0) & np.isfinite(ranking.scores)]
        scores = scores if scores.size else np.zeros(1)
        scale = float(np.median(scores)), float(scores.std()) or 1.0, bool(scores.min() >= 0)
        features = _features(ranking, *scale)
        right = ranking.nodes == truth[:, None]
        right &= right.cumsum(axis=1) == 1

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            chances = _softmax(features @ weights, ranking.nodes)
            observed = np.where(right.any(1), (chances * right).sum(1), 1 - chances.sum(1))
            gradient = np.tensordot(chances - right, features, 2) + _RIDGE * weights
            return -np.log(observed + 1e-300).sum() + _RIDGE * weights @ weights / 2, gradient

        # Only the last weight may be negative, so a lower place never gets a higher confidence.
        bounds = [*[(0, None)] * (features.shape[2] - 1), (None, None)]
        weights = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x
        missed = ~right.any(axis=1)
        shared = taxonomy.depth(taxonomy.lca(truth, ranking.nodes[:, 0]))[missed]
        rescue = [(shared > level).sum() / (missed.sum() + 1) for level in range(taxonomy.height)]
        return cls(*scale, weights.tolist(), list(map(float, rescue)))

    def chances(self, ranking: Ranking) -> np.ndarray:
        """For each ranked node, the chance that it is the true one."""
        features = _features(ranking, self.centre, self.spread, self.positive)
        return _softmax(features @ self.weights, ranking.nodes)

    def backed_off(
        self, ranking: Ranking, chances: np.ndarray, taxonomy: Taxonomy, least: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The best node or its deepest ancestor that is `least` sure, or -1; and how sure."""
        route = taxonomy.paths[ranking.nodes[:, 0]]
        under = taxonomy.paths[ranking.nodes] == route[:, None]
        sure = (under * chances[:, :, None]).sum(axis=1)
        sure += (1 - chances.sum(axis=1, keepdims=True)) * np.array(self.rescue)
        enough = (sure >= least) & (route >= 0)
        rows, level = np.arange(len(route)), enough.sum(axis=1) - 1
        stays = chances[:, 0] >= least
        nodes = np.where(stays, ranking.nodes[:, 0], np.where(level >= 0, route[rows, level], -1))
        return nodes, np.where(stays, chances[:, 0], sure[rows, level])


def _features(ranking: Ranking, centre: float, spread: float, positive: bool) -> np.ndarray:
    scores = np.nan_to_num(np.clip((ranking.scores.astype(float) - centre) / spread, -50, 50))
    logs = np.log(np.clip(ranking.scores / spread, 1e-4, 1e4)) if positive else 0 * scores
    places = np.broadcast_to(np.arange(scores.shape[1]), scores.shape)
    columns = [scores, scores - scores[:, :1], logs, logs - logs[:, :1], places == 0]
    return np.nan_to_num(np.stack([*columns, -np.log1p(places), np.ones_like(scores)], axis=2))


def _softmax(logits: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """With "none of them" at logit 0."""
    logits = np.where(nodes >= 0, logits, -np.inf)
    top = np.maximum(logits.max(axis=1, keepdims=True), 0)
    odds = np.exp(logits - top)
    chances: np.ndarray = odds / (odds.sum(axis=1, keepdims=True) + np.exp(-top))
    return chances
