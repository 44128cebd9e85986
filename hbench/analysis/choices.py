"""What a row's runs chose, set against the truth in each way that a breakdown shows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from hbench.analysis.branches import top_branches, under_each_node
from hbench.analysis.breakdown import Branch, Confusion, LabelError, Level, SizeBand
from hbench.labels import Predictions, are_sets, label_matrix
from hbench.metrics import class_counts, class_terms, ratio
from hbench.records import Benchmark
from hbench.taxonomy import Taxonomy

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

_LISTED, _EXAMPLES = 8, 2


@dataclass(frozen=True, eq=False)
class Choices:
    """Matrices have the shape (documents, nodes). `texts` are the split's, in its order."""

    tree: Taxonomy
    training_sizes: np.ndarray
    true: csr_matrix
    chosen: list[csr_matrix]
    """For each seed."""
    of_sets: bool

    @classmethod
    def of(cls, benchmark: Benchmark, predictions: Sequence[Predictions]) -> Choices:
        labels = benchmark.truth, *(each.chosen for each in predictions)
        true, *chosen = (label_matrix(each, len(benchmark.taxonomy)) for each in labels)
        sets = any(map(are_sets, labels))
        return cls(benchmark.taxonomy, benchmark.training_sizes, true, chosen, sets)

    @cached_property
    def shares(self) -> csr_matrix:
        """Of the seeds that chose each label."""
        first, *others = (each.astype(float) for each in self.chosen)
        shares = sum(others, first)
        shares.data /= len(self.chosen)
        return shares

    @cached_property
    def branch_counts(self) -> np.ndarray:
        """As `class_counts`, of the labels at or under each node."""
        nodes, means = np.arange(len(self.tree)), np.mean(self._counts, axis=0)
        return np.array([under_each_node(self.tree, nodes, each) for each in means])

    def branch_scores(self) -> tuple[np.ndarray, np.ndarray]:
        """Each branch's accuracy or, on sets, its micro F; and what that is a share of."""
        return self._scores(self.branch_counts)

    def labels_per_document(self) -> dict[str, float]:
        _, chosen, true = np.mean(self._counts, axis=0).sum(axis=1) / self.true.shape[0]
        return {"true": float(true), "chosen": float(chosen)}

    def levels(self) -> list[Level]:
        """Neither a graph nor sets have any."""
        if self.of_sets or not self.tree.is_tree:
            return []
        tree, truth = self.tree, self.true.indices
        best = np.array([each.indices for each in self.chosen])
        shared = np.array([tree.depth(tree.lca(truth, each)) for each in best])
        parted = np.bincount(shared[best != truth], minlength=tree.height + 1) / len(best)
        levels = []
        for above in range(tree.height):
            reached = tree.depths[truth] > above
            if reached.any() or parted[above]:
                accuracy = float((shared[:, reached] > above).mean()) if reached.any() else None
                levels.append(Level(above + 1, int(reached.sum()), accuracy, float(parted[above])))
        return levels

    def sizes(self) -> list[SizeBand]:
        """In bands that double: 0, 1, 2-3, 4-7 and so on."""
        classes, support = np.unique(self.true.indices, return_counts=True)
        terms = [class_terms(each[:, classes]) for each in self._counts]
        scores = {
            name: np.mean([each[name] for each in terms], axis=0)
            for name in ("f1", "precision", "recall")
        }
        sizes = self.training_sizes[classes]
        bands = np.frexp(sizes)[1]
        return [
            SizeBand(
                smallest=int(sizes[here].min()),
                largest=int(sizes[here].max()),
                classes=int(here.sum()),
                documents=int(support[here].sum()),
                **{name: float(values[here].mean()) for name, values in scores.items()},
            )
            for here in (bands == band for band in np.unique(bands))
        ]

    def branches(self) -> list[Branch]:
        """Those whose score is the most standard errors below the whole run's."""
        tree, (scores, weights) = self.tree, self.branch_scores()
        whole, _ = self._scores(np.mean(self._counts, axis=0).sum(axis=1))
        weak = top_branches(tree, (whole - scores) * np.sqrt(weights), _LISTED)
        hits, chosen, true = self.branch_counts
        precision, recall = ratio(hits, chosen), ratio(hits, true)
        f1 = ratio(2 * hits, chosen + true)
        return [
            Branch(
                path=tree.path(node),
                titles=tree.title_path(node),
                documents=round(true[node]),
                accuracy=None if self.of_sets else float(recall[node]),
                weak=node in weak,
                f1=float(f1[node]),
                precision=float(precision[node]),
                recall=float(recall[node]),
            )
            for node in sorted(np.setdiff1d(tree.paths[weak], [tree.ROOT]).tolist(), key=tree.path)
        ]

    def confusions(self, texts: Sequence[str] | None) -> list[Confusion]:
        """The commonest or, on sets, those that are the most standard errors above chance."""
        from scipy.sparse import vstack  # Slow to import, and showing a board needs none.

        missed = vstack([self.true > each for each in self.chosen], "csc", float)
        added = vstack([each > self.true for each in self.chosen], "csc", float)
        pairs = (missed.T @ added).tocoo()
        weights = pairs.data
        if self.of_sets:  # Else the commonest labels would be paired with one another.
            expected = missed.getnnz(axis=0)[pairs.row] / missed.shape[0]
            weights = (weights - expected * added.getnnz(axis=0)[pairs.col]) / np.sqrt(weights)

        def confusion(place: int) -> Confusion:
            true, given = pairs.row[place], pairs.col[place]
            rows = np.intersect1d(missed[:, true].indices, added[:, given].indices)
            return Confusion(
                truth=self.tree.path(true),
                predicted=self.tree.path(given),
                documents=float(pairs.data[place]) / len(self.chosen),
                examples=_examples(texts, np.unique(rows % self.true.shape[0])),
                truth_titles=self.tree.title_path(true),
                predicted_titles=self.tree.title_path(given),
            )

        return list(map(confusion, _largest(weights)))

    def missed(self, texts: Sequence[str] | None) -> list[LabelError]:
        return self._lacking(self.true, self.shares, texts)

    def added(self, texts: Sequence[str] | None) -> list[LabelError]:
        return self._lacking(self.shares, self.true, texts)

    @cached_property
    def _counts(self) -> list[np.ndarray]:
        return [class_counts(self.tree, self.true, each) for each in self.chosen]

    def _scores(self, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        hits, chosen, true = counts
        weights = (chosen + true) / 2 if self.of_sets else true
        return ratio(hits, weights), weights

    def _lacking(
        self, having: csr_matrix, other: csr_matrix, texts: Sequence[str] | None
    ) -> list[LabelError]:
        """The labels that are most often in `having` and not in `other`."""
        errors = (having - other).maximum(0).tocsc()
        counts, totals = (np.asarray(each.sum(axis=0)).ravel() for each in (errors, having))
        return [
            LabelError(
                path=self.tree.path(node),
                titles=self.tree.title_path(node),
                documents=float(counts[node]),
                out_of=float(totals[node]),
                examples=_examples(texts, errors[:, node].nonzero()[0]),
            )
            for node in _largest(counts)
        ]


def _largest(values: np.ndarray) -> list[int]:
    """The places of a few, of those above 0."""
    return [int(at) for at in np.argsort(-values, kind="stable")[:_LISTED] if values[at] > 1e-9]


def _examples(texts: Sequence[str] | None, rows: np.ndarray) -> list[str]:
    return [texts[row] for row in rows[:_EXAMPLES]] if texts else []
