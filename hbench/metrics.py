"""Every score that hbench reports. docs/metrics.md defines them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hbench.taxonomy import Taxonomy

Metrics = dict[str, Any]

RANKING_DEPTH = 5
SCORES = (
    "accuracy",
    *("macro_precision", "macro_recall", "macro_f", "macro_f1_mean", "weighted_f1"),
    *("micro_precision", "micro_recall", "micro_f"),
    *("tree_error", "h_precision", "h_recall", "h_f", "lca_precision", "lca_recall", "lca_f"),
    "top5_accuracy",
)
"""The metrics that are one number each."""


def evaluate(taxonomy: Taxonomy, truth: ArrayLike, predicted: ArrayLike) -> Metrics:
    """Score node ids: one for each document, or a row for each with the best first."""
    truth, predicted = np.asarray(truth), np.asarray(predicted)
    best = predicted[:, 0] if predicted.ndim == 2 else predicted
    if truth.shape != best.shape or not len(truth):
        raise ValueError(f"{len(best)} predictions for {len(truth)} documents")
    if any(nodes.min() < 0 or nodes.max() >= len(taxonomy) for nodes in (truth, best)):
        raise ValueError(f"node ids must be between 0 and {len(taxonomy) - 1}")

    true_depth, predicted_depth = taxonomy.depths[truth], taxonomy.depths[best]
    shared_depth = taxonomy.depth(taxonomy.lca(truth, best))
    scores = _flat(truth, best, len(taxonomy))
    scores |= _hierarchical(true_depth, predicted_depth, shared_depth)
    if predicted.ndim == 2:
        found = predicted[:, :RANKING_DEPTH] == truth[:, None]
        scores["top5_accuracy"] = found.any(axis=1).mean()
    metrics: Metrics = {name: float(score) for name, score in scores.items()}
    metrics["level_accuracy"] = [
        float((shared_depth[true_depth > level] > level).mean())
        for level in range(true_depth.max())
    ]
    return metrics


def _flat(truth: np.ndarray, best: np.ndarray, nodes: int) -> Metrics:
    classes, support = np.unique(truth, return_counts=True)
    claimed = np.bincount(best, minlength=nodes)[classes]
    hits = np.bincount(truth[truth == best], minlength=nodes)[classes]
    precision, recall = (hits / np.maximum(claimed, 1)).mean(), (hits / support).mean()
    f1 = 2 * hits / (claimed + support)
    accuracy = hits.sum() / len(truth)
    return {
        "accuracy": accuracy,
        "macro_precision": precision,
        "macro_recall": recall,
        "macro_f": _harmonic_mean(precision, recall),
        "macro_f1_mean": f1.mean(),
        "weighted_f1": np.average(f1, weights=support),
        # With one label and one answer for each document, all three pooled ratios are accuracy.
        "micro_precision": accuracy,
        "micro_recall": accuracy,
        "micro_f": accuracy,
    }


def _hierarchical(true: np.ndarray, predicted: np.ndarray, shared: np.ndarray) -> Metrics:
    """From the depths of the true node, the predicted node and their lowest common ancestor."""
    missed, strayed = true - shared, predicted - shared
    precision, recall = shared.sum() / predicted.sum(), shared.sum() / true.sum()
    return {
        "tree_error": (missed + strayed).mean(),
        "h_precision": precision,
        "h_recall": recall,
        "h_f": _harmonic_mean(precision, recall),
        "lca_precision": (1 / (strayed + 1)).mean(),
        "lca_recall": (1 / (missed + 1)).mean(),
        "lca_f": (2 / (missed + strayed + 2)).mean(),
    }


def _harmonic_mean(first: float, second: float) -> float:
    return 2 * first * second / (first + second) if first + second else 0.0
