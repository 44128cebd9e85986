"""A rising curve over log-odds, for what a linear model of chances gets wrong."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hbench.models.features import check_range

KNOTS = (-14.0, -1.5, 0.0, 1.5, 3.0, 14.0)
_RIDGE = 4.0


@dataclass(frozen=True, kw_only=True)
class Curve:
    """It takes log-odds from `knots` to `heights`, and is straight between."""

    knots: list[float] = field(default_factory=list)
    heights: list[float] = field(default_factory=list)

    def __post_init__(self) -> None:
        if len(self.knots) != len(self.heights):
            raise ValueError("the calibration's curve needs a height for each knot")
        for name in ("knots", "heights"):
            check_range(name, getattr(self, name))
            check_range(name, np.diff(getattr(self, name)).tolist(), 0)

    def curved(self, logits: np.ndarray) -> np.ndarray:
        """As chances."""
        return expit(np.interp(logits, self.knots, self.heights) if self.knots else logits)


def fit_curve(logits: np.ndarray, right: np.ndarray) -> dict[str, Any]:
    """A `Curve`'s fields, held towards no change. Noisy labels, for one, flatten its upper end."""
    knots = np.array(KNOTS)

    def stretches(values: np.ndarray) -> np.ndarray:
        """How far each value goes into each stretch between knots, from 0; and a constant."""
        ends = knots[:-1], knots[1:]
        return np.c_[np.clip(values[:, None], *ends) - np.clip(0, *ends), np.ones(len(values))]

    unchanged = np.r_[np.ones(len(knots) - 1), 0]
    slopes = rising_logistic(stretches(logits), right, unchanged, _RIDGE)
    heights = np.maximum.accumulate(stretches(knots) @ slopes)
    return {"knots": list(KNOTS), "heights": heights.tolist()}


def rising_logistic(
    features: np.ndarray, right: np.ndarray, prior: np.ndarray, ridge: float
) -> np.ndarray:
    """A logistic regression's weights, of which only the last may be negative."""
    from scipy.optimize import minimize  # Slow to import, and predicting does not need it.

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits, change = features @ weights, weights - prior
        total = (np.logaddexp(0, logits) - right * logits).sum() + ridge * change @ change / 2
        return total, (expit(logits) - right) @ features + ridge * change

    bounds = [*[(0, None)] * (len(prior) - 1), (None, None)]
    return np.asarray(minimize(loss, prior, jac=True, bounds=bounds).x)


def expit(logits: np.ndarray) -> np.ndarray:
    """SciPy's would slow the start of `predict`."""
    return np.asarray((1 + np.tanh(logits / 2)) / 2)
