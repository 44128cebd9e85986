"""What a ranking says about each of its nodes, as numbers that a calibration can weigh."""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from hbench.contract import Ranking

FEATURES = 7
# Scores count as ratios if none is negative and this share of them is within so many spreads of 0.
_LOWEST_SHARE, _NEAR_ZERO = 0.01, 0.5


@dataclass(frozen=True)
class ScoreScale:
    centre: float
    spread: float
    positive: bool
    """Whether scores are like votes or cosines, whose ratios mean something."""
    relative: bool = field(default=False, kw_only=True)
    """Whether a document's own mean score stands in for `centre`, so a shift changes nothing."""
    score_limit: float = field(default=50.0, kw_only=True)
    ratio_limit: float = field(default=1e4, kw_only=True)

    def __post_init__(self) -> None:
        check_range("centre", self.centre)
        for name in ("spread", "score_limit", "ratio_limit"):
            check_range(name, getattr(self, name), np.finfo(float).tiny)

    def features(self, ranking: Ranking) -> np.ndarray:
        """Shape (documents, places, FEATURES). None rises from one place to the next."""
        centre = _mean_scores(ranking) if self.relative else self.centre
        scores = (np.asarray(ranking.scores, float) - centre) / self.spread
        scores = np.minimum(np.maximum(scores, -self.score_limit), self.score_limit)
        scores[np.isnan(scores)] = 0
        features = _of_places(scores.shape[1]).repeat(len(scores), axis=0)
        features[:, :, 0], features[:, :, 1] = scores, scores - scores[:, :1]
        if self.positive:
            ratios = np.maximum(ranking.scores / self.spread, 1 / self.ratio_limit)
            logs = np.log(np.minimum(ratios, self.ratio_limit))
            features[:, :, 2], features[:, :, 3] = logs, logs - logs[:, :1]
            features[np.isnan(features)] = 0
        return features


@lru_cache
def _of_places(width: int) -> np.ndarray:
    """One document's features, with only those filled in that no score bears on."""
    features, places = np.zeros((1, width, FEATURES)), np.arange(width)
    features[0, :, 4:] = np.column_stack([places == 0, -np.log1p(places), np.ones(width)])
    return features


def score_scale(ranking: Ranking, relative: bool) -> ScoreScale:
    scores = ranking.scores[_scored(ranking)]
    scores = scores if scores.size else np.zeros(1)
    relative = relative and ranking.nodes.shape[1] > 1
    deviations = (ranking.scores - _mean_scores(ranking))[_scored(ranking)]
    spread = float(deviations.std() if relative and deviations.any() else scores.std()) or 1.0
    positive = scores.min() >= 0 and np.quantile(scores, _LOWEST_SHARE) < _NEAR_ZERO * spread
    return ScoreScale(float(np.median(scores)), spread, bool(positive), relative=relative)


def check_range(
    name: str, values: float | list[float], least: float = -np.inf, most: float = np.inf
) -> None:
    numbers = np.asarray(values, float)
    if not (np.isfinite(numbers) & (numbers >= least) & (numbers <= most)).all():
        raise ValueError(f"the calibration's {name} is out of range")


def _scored(ranking: Ranking) -> np.ndarray:
    return np.asarray((ranking.nodes >= 0) & np.isfinite(ranking.scores))


def _mean_scores(ranking: Ranking) -> np.ndarray:
    scored = _scored(ranking)
    totals = np.where(scored, ranking.scores, 0).sum(axis=1, keepdims=True, dtype=float)
    return np.asarray(totals / np.maximum(scored.sum(axis=1, keepdims=True), 1))
