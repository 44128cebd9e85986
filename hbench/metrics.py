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
HIT_RATES = ("accuracy", "micro_precision", "micro_recall", "micro_f")
LOWER_IS_BETTER = ("tree_error",)


def evaluate(taxonomy: Taxonomy, truth: ArrayLike, predicted: ArrayLike) -> Metrics:
    """Score node ids: one for each document, or a row for each with the best first."""
    truth, predicted = np.asarray(truth), np.asarray(predicted)
    best = first_choices(predicted)
    if truth.shape != best.shape or not len(truth):
        raise ValueError(f"{len(best)} predictions for {len(truth)} documents")
    if any(nodes.min() < 0 or nodes.max() >= len(taxonomy) for nodes in (truth, best)):
        raise ValueError(f"node ids must be between 0 and {len(taxonomy) - 1}")

    counts = class_counts(taxonomy, truth, best)
    terms = _document_terms(taxonomy, truth, predicted) | class_terms(counts[:, counts[2] > 0])
    scores = _scores({name: values.sum() for name, values in terms.items()})
    metrics: Metrics = {name: float(score) for name, score in scores.items()}
    metrics["level_accuracy"] = [
        float((terms["shared_depth"][terms["true_depth"] > level] > level).mean())
        for level in range(terms["true_depth"].max())
    ]
    return metrics


def leaving_each_out(
    taxonomy: Taxonomy, truth: np.ndarray, predicted: np.ndarray
) -> dict[str, np.ndarray]:
    """What each score would be without each of two or more documents in turn."""
    best = first_choices(predicted)
    own = _document_terms(taxonomy, truth, predicted)
    sums = {name: values.sum() - values for name, values in own.items()}
    counts, right = class_counts(taxonomy, truth, best), own["right"]
    # A document counts towards its true class and, if it is wrong, towards the one that it got.
    true = class_terms(counts[:, truth] - [right, right, np.ones_like(right)])
    claimed = class_terms(counts[:, best] - np.outer([0, 1, 0], 1 - right))
    for name, values in class_terms(counts).items():
        sums[name] = values.sum() + true[name] - values[truth] + claimed[name] - values[best]
    return _scores(sums)


def first_choices(predicted: np.ndarray) -> np.ndarray:
    return predicted[:, 0] if predicted.ndim == 2 else predicted


def class_counts(taxonomy: Taxonomy, truth: np.ndarray, best: np.ndarray) -> np.ndarray:
    """Shape (3, nodes): each node's hits, predictions and true documents."""
    groups = truth[truth == best], best, truth
    return np.array([np.bincount(nodes, minlength=len(taxonomy)) for nodes in groups])


def class_terms(counts: np.ndarray) -> dict[str, np.ndarray]:
    """From `class_counts`. All are 0 for a class that is not in the truth."""
    hits, claimed, support = counts
    f1 = 2 * hits / np.maximum(claimed + support, 1)
    return {
        "classes": np.minimum(support, 1),
        "precision": hits / np.maximum(claimed, 1),
        "recall": hits / np.maximum(support, 1),
        "f1": f1,
        "weighted_f1": f1 * support,
    }


def _document_terms(
    taxonomy: Taxonomy, truth: np.ndarray, predicted: np.ndarray
) -> dict[str, np.ndarray]:
    best = first_choices(predicted)
    true_depth, predicted_depth = taxonomy.depths[truth], taxonomy.depths[best]
    shared_depth = taxonomy.depth(taxonomy.lca(truth, best))
    missed, strayed = true_depth - shared_depth, predicted_depth - shared_depth
    terms = {
        "documents": np.ones(len(truth), int),
        "right": (truth == best).astype(int),
        "true_depth": true_depth,
        "predicted_depth": predicted_depth,
        "shared_depth": shared_depth,
        "tree_error": missed + strayed,
        "lca_precision": 1 / (strayed + 1),
        "lca_recall": 1 / (missed + 1),
        "lca_f": 2 / (missed + strayed + 2),
    }
    if predicted.ndim == 2:
        terms["top5_accuracy"] = (predicted[:, :RANKING_DEPTH] == truth[:, None]).any(axis=1)
    return terms


def _scores(sums: dict[str, Any]) -> dict[str, Any]:
    """From the sums of the terms, as numbers or as arrays of them."""
    documents, classes = sums["documents"], sums["classes"]
    precision, recall = sums["precision"] / classes, sums["recall"] / classes
    h_precision, h_recall = (
        sums["shared_depth"] / sums[f"{s}_depth"] for s in ("predicted", "true")
    )
    scores = {
        # With one label and one answer for each document, all three pooled ratios are accuracy.
        **dict.fromkeys(HIT_RATES, sums["right"] / documents),
        "macro_precision": precision,
        "macro_recall": recall,
        "macro_f": _harmonic_mean(precision, recall),
        "macro_f1_mean": sums["f1"] / classes,
        "h_precision": h_precision,
        "h_recall": h_recall,
        "h_f": _harmonic_mean(h_precision, h_recall),
        **{name: sums[name] / documents for name in SCORES if name in sums},
    }
    return {name: scores[name] for name in SCORES if name in scores}


def _harmonic_mean(first: Any, second: Any) -> Any:
    return 2 * first * second / np.where(first + second > 0, first + second, 1)
