"""Every score that hbench reports. docs/metrics.md defines them.

Each is a function of sums: of terms for each document, and of terms for each node. That gives the
scores, and also what they would be without any one document.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hbench.labels import Labels, are_sets, label_matrix
from hbench.taxonomy import Taxonomy

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

Metrics = dict[str, Any]
Terms = dict[str, np.ndarray]

RANKING_DEPTH = 5
SCORES = (
    "accuracy",
    *("macro_precision", "macro_recall", "macro_f", "macro_f1_mean", "weighted_f1"),
    *("micro_precision", "micro_recall", "micro_f"),
    *("tree_error", "h_precision", "h_recall", "h_f", "lca_precision", "lca_recall", "lca_f"),
    "top5_accuracy",
    "h_macro_f1",
    *("example_f", "p_at_1", "p_at_3", "p_at_5", "recall_at_5", "ndcg_at_5"),
)
"""The metrics that are one number each."""
HIT_RATES = ("accuracy", "micro_precision", "micro_recall", "micro_f")
"""With one label for each document, these are equal."""
LOWER_IS_BETTER = ("tree_error",)

_DOCUMENTS_PER_BATCH = 20_000  # With their ancestors, all the sets may be too many to hold.


def evaluate(taxonomy: Taxonomy, truth: Any, predicted: Any, ranking: Any = None) -> Metrics:
    """Score node ids: one for each document, or a row for each with the best first.

    For sets, `truth` and `predicted` are sparse (documents, nodes) matrices, and the rows of
    `ranking` are given apart.
    """
    scored = _Scored.of(taxonomy, truth, predicted, ranking)
    documents, flat, with_ancestors = scored.tally()
    terms = documents | class_terms(flat) | _node_terms(with_ancestors)
    scores = _scores({name: values.sum() for name, values in terms.items()}, len(taxonomy))
    metrics: Metrics = {name: float(score) for name, score in scores.items()}
    if "tree_error" in terms:
        metrics["level_accuracy"] = [
            float((terms["h_hits"][terms["h_true"] > level] > level).mean())
            for level in range(terms["h_true"].max())
        ]
    return metrics


def leaving_each_out(taxonomy: Taxonomy, truth: Any, predicted: Any, ranking: Any = None) -> Terms:
    """What each score would be without each of two or more documents in turn."""
    scored = _Scored.of(taxonomy, truth, predicted, ranking)
    documents, flat, with_ancestors = scored.tally()
    sums = {name: values.sum() - values for name, values in documents.items()}
    sums |= _concatenated(
        [
            labels.without_each(flat, class_terms) | above.without_each(with_ancestors, _node_terms)
            for labels, above in scored.batches()
        ]
    )
    return _scores(sums, len(taxonomy))


def micro_leaving_each_out(taxonomy: Taxonomy, truth: Labels, chosen: Labels) -> Terms:
    """That part of `leaving_each_out`, which is quick since it needs no ancestors."""
    terms = _Overlap.of_labels(taxonomy, truth, chosen).by_document("")
    return _pooled("micro_", *(values.sum() - values for values in terms.values()))


def class_counts(taxonomy: Taxonomy, truth: Labels, chosen: Labels) -> np.ndarray:
    """Shape (3, nodes): each node's hits, predictions and true documents."""
    return _Overlap.of_labels(taxonomy, truth, chosen).by_node()


def class_terms(counts: np.ndarray) -> Terms:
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


def _node_terms(counts: np.ndarray) -> Terms:
    return {"node_f1": class_terms(counts)["f1"]}


class _Overlap(NamedTuple):
    """Matrices of shape (documents, nodes)."""

    hits: csr_matrix
    chosen: csr_matrix
    true: csr_matrix

    @classmethod
    def of(cls, true: csr_matrix, chosen: csr_matrix) -> _Overlap:
        return cls(true.multiply(chosen).tocsr(), chosen, true)

    @classmethod
    def of_labels(cls, taxonomy: Taxonomy, truth: Labels, chosen: Labels) -> _Overlap:
        return cls.of(*(label_matrix(each, len(taxonomy)) for each in (truth, chosen)))

    def by_document(self, prefix: str) -> Terms:
        return {prefix + name: np.diff(each.indptr) for name, each in self._asdict().items()}

    def by_node(self) -> np.ndarray:
        return np.array([np.bincount(each.indices, minlength=each.shape[1]) for each in self])

    def without_each(self, counts: np.ndarray, terms_of: Callable[[np.ndarray], Terms]) -> Terms:
        """The sums of the nodes' terms, with each document taken out of `counts` in turn."""
        now = terms_of(counts)
        hit, false, missed = (
            terms_of(np.maximum(counts - np.array(share)[:, None], 0))
            for share in ((1, 1, 1), (0, 1, 0), (0, 0, 1))
        )
        return {
            name: values.sum()
            + self.chosen @ (false[name] - values)
            + self.true @ (missed[name] - values)
            + self.hits @ (hit[name] - false[name] - missed[name] + values)
            for name, values in now.items()
        }


class _Scored(NamedTuple):
    taxonomy: Taxonomy
    true: csr_matrix
    chosen: csr_matrix
    ranking: np.ndarray | None
    of_sets: bool

    @classmethod
    def of(cls, taxonomy: Taxonomy, truth: Any, predicted: Any, ranking: Any) -> _Scored:
        truth, predicted = map(_as_labels, (truth, predicted))
        if not are_sets(predicted) and predicted.ndim == 2:
            predicted, ranking = predicted[:, 0], predicted
        ranking = None if ranking is None else np.asarray(ranking)[:, :RANKING_DEPTH]
        sizes = [each.shape[0] for each in (truth, predicted, ranking) if each is not None]
        if len(set(sizes)) > 1 or not sizes[0] or (not are_sets(truth) and truth.ndim != 1):
            raise ValueError(f"{sizes[-1]} predictions for {sizes[0]} documents")
        for each in (truth, predicted):
            if each.shape[1] != len(taxonomy) if are_sets(each) else each.min() < 0:
                raise ValueError(f"node ids must be between 0 and {len(taxonomy) - 1}")
        true, chosen = (label_matrix(each, len(taxonomy)) for each in (truth, predicted))
        return cls(taxonomy, true, chosen, ranking, are_sets(truth) or are_sets(predicted))

    def batches(self) -> Iterator[tuple[_Overlap, _Overlap]]:
        """Of the labels themselves, and of the labels with their ancestors."""
        for start in range(0, self.true.shape[0], _DOCUMENTS_PER_BATCH):
            sides = [
                each[start : start + _DOCUMENTS_PER_BATCH] for each in (self.true, self.chosen)
            ]
            yield _Overlap.of(*sides), _Overlap.of(*map(self.taxonomy.with_ancestors, sides))

    def tally(self) -> tuple[Terms, np.ndarray, np.ndarray]:
        """The documents' terms, and each node's counts: as a label, and as a label or ancestor."""
        sizes, counts = [], np.zeros((2, 3, len(self.taxonomy)), int)
        for labels, above in self.batches():
            sizes.append(labels.by_document("") | above.by_document("h_"))
            counts += labels.by_node(), above.by_node()
        return self._document_terms(_concatenated(sizes)), counts[0], counts[1]

    def _document_terms(self, terms: Terms) -> Terms:
        hits, chosen, true = terms["hits"], terms["chosen"], terms["true"]
        terms["documents"] = np.ones(len(hits), int)
        terms["accuracy"] = ((hits == chosen) & (hits == true)).astype(int)
        if self.of_sets:
            terms["example_f"] = ratio(2 * hits, chosen + true)
        elif self.taxonomy.is_tree:
            missed, strayed = (terms[side] - terms["h_hits"] for side in ("h_true", "h_chosen"))
            terms["tree_error"] = missed + strayed
            terms["lca_precision"] = 1 / (strayed + 1)
            terms["lca_recall"] = 1 / (missed + 1)
            terms["lca_f"] = 2 / (missed + strayed + 2)
        return terms if self.ranking is None else terms | self._ranking_terms(self.ranking, true)

    def _ranking_terms(self, ranking: np.ndarray, true: np.ndarray) -> Terms:
        right = ranked_hits(self.true, ranking)
        terms: Terms = {"top5_accuracy": np.asarray(right.any(axis=1))}
        if not self.of_sets:
            return terms
        ordered = np.sort(ranking)
        if ((ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] >= 0)).any():
            raise ValueError("a ranking holds a node twice")
        gains = 1 / np.log2(np.arange(RANKING_DEPTH) + 2)
        ideal = np.append(0, gains.cumsum())[np.minimum(true, RANKING_DEPTH)]
        terms |= {f"p_at_{k}": right[:, :k].sum(axis=1) / k for k in (1, 3, 5)}
        terms["recall_at_5"] = ratio(right.sum(axis=1), true)
        terms["ndcg_at_5"] = ratio(right @ gains[: right.shape[1]], ideal)
        return terms


def ranked_hits(true: csr_matrix, ranking: np.ndarray) -> np.ndarray:
    """Whether each place of each document's ranking holds one of its labels."""
    known = (ranking >= 0) & (ranking < true.shape[1])
    rows = np.repeat(np.arange(len(ranking)), ranking.shape[1])
    found = true[rows, np.where(known, ranking, 0).ravel()]
    return known & (np.asarray(found).reshape(ranking.shape) > 0)


def _as_labels(given: Any) -> Labels:
    return (given != 0).tocsr() if hasattr(given, "tocsr") else np.asarray(given)


def _concatenated(parts: list[Terms]) -> Terms:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _scores(sums: dict[str, Any], nodes: int) -> dict[str, Any]:
    """From the sums of the terms, as numbers or as arrays of them."""
    precision, recall = (ratio(sums[name], sums["classes"]) for name in ("precision", "recall"))
    scores = {name: sums[name] / sums["documents"] for name in SCORES if name in sums} | {
        "macro_precision": precision,
        "macro_recall": recall,
        "macro_f": ratio(2 * precision * recall, precision + recall),
        "macro_f1_mean": ratio(sums["f1"], sums["classes"]),
        "weighted_f1": ratio(sums["weighted_f1"], sums["true"]),
        "h_macro_f1": sums["node_f1"] / nodes,
    }
    for metric, side in (("micro_", ""), ("h_", "h_")):
        scores |= _pooled(metric, *(sums[side + name] for name in _Overlap._fields))
    return {name: scores[name] for name in SCORES if name in scores}


def _pooled(prefix: str, hits: Any, chosen: Any, true: Any) -> dict[str, Any]:
    return {
        f"{prefix}precision": ratio(hits, chosen),
        f"{prefix}recall": ratio(hits, true),
        f"{prefix}f": ratio(2 * hits, chosen + true),
    }


def ratio(above: Any, below: Any) -> Any:
    """0 where there is nothing to divide."""
    return above / np.where(below > 0, below, 1)
