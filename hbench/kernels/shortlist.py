"""Narrowing thousands of classes down to a few likely ones for each document."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from hbench.contract import RANKED, Ranking, Vectors
from hbench.kernels.classes import commonest, members_of
from hbench.kernels.columns import transposed
from hbench.kernels.compiled import require_positive
from hbench.kernels.groups import sum_rows
from hbench.kernels.search import DenseIndex, Index, best
from hbench.kernels.weighting import unit_rows
from hbench.labels import Labels, are_sets
from hbench.stored import Nodes, storable

_EFFORT = 1000
_PAIRS_PER_BATCH = 2_000_000


@storable("shortlist")
@dataclass(frozen=True)
class Shortlist:
    """Candidate classes from a pruned index of each class's terms, or for embeddings centroids."""

    classes: Nodes
    """Commonest first."""
    index: Index | DenseIndex
    depth: int = RANKED
    """How many places a ranking has. Every `size` grows with it, as `for_depth` says."""
    common: int = 0
    """How many of the commonest classes are added to every shortlist."""

    def check_state(self, nodes: int) -> None:
        dense = isinstance(self.index, DenseIndex)
        if len(self.index) != (len(self.classes) if dense else self.classes.max() + 1):
            raise ValueError("the index does not hold the classes")

    @classmethod
    def fit(cls, vectors: Vectors, labels: Labels, depth: int = RANKED) -> Self:
        classes = commonest(labels)
        members = members_of(labels, classes.max() + 1)
        # In a set, a very common label goes with any subject, so its terms do not find it.
        scaling, common = (0.45, depth // 2) if are_sets(labels) else (0.6, 0)
        if isinstance(vectors, np.ndarray):
            return cls(classes, DenseIndex(unit_rows(members[classes] @ vectors)), depth, common)
        # Plain centroids bury a large, varied class's rare terms. Square roots, and less than
        # full scaling, keep such a class on the list.
        # By columns at once, so that the rows are freed before the index is built.
        profiles = transposed(sum_rows(members, vectors, power=0.5, scaling=scaling)).T
        return cls(classes, Index.of(profiles, _EFFORT), depth, common)

    def __call__(self, vectors: Vectors, size: int | None) -> np.ndarray:
        """A row of classes for each document, likeliest first; every class if `size` is None."""
        require_positive(shortlist=size)
        if size is None or for_depth(size, self.depth) >= len(self.classes):
            return np.broadcast_to(self.classes, (vectors.shape[0], len(self.classes)))
        found = self.index.search(vectors, for_depth(size, self.depth)).nodes
        dense = isinstance(self.index, DenseIndex)
        found = self.classes[found] if dense else or_else(found, self.classes)
        if not self.common:
            return found
        added = np.tile(self.classes[: self.common], (len(found), 1))
        for place, node in enumerate(self.classes[: self.common]):
            added[np.flatnonzero(found == node) // found.shape[1], place] = -1
        return np.hstack([found, added])

    def width(self, size: int | None) -> int:
        """About how many classes a document gets."""
        wanted = for_depth(size, self.depth) + self.common if size else len(self.classes)
        return min(wanted, len(self.classes))

    def rank(
        self,
        vectors: Vectors,
        size: int | None,
        score: Callable[[Vectors, np.ndarray], np.ndarray],
    ) -> Ranking:
        """Order each document's shortlist by `score(vectors, nodes)`."""

        def rank_batch(batch: Vectors) -> Ranking:
            nodes = self(batch, size)
            return best(nodes, score(batch, nodes), places(self.depth, len(self.classes)))

        return in_batches(vectors, self.width(size), rank_batch)


def places(depth: int, classes: int) -> int:
    """How wide a ranking need be: beyond the usual depth, none is kept that is only padding."""
    return min(depth, max(classes, RANKED))


def for_depth(size: int, depth: int) -> int:
    """A number of candidates that suits a ranking of the usual depth, scaled to this one."""
    return -(-size * max(depth, RANKED) // RANKED)


def distinct(nodes: np.ndarray) -> np.ndarray:
    """Each row with -1 in the place of its repeats."""
    order = np.argsort(nodes, kind="stable")
    ordered = np.take_along_axis(nodes, order, 1)
    ordered[:, 1:][ordered[:, 1:] == ordered[:, :-1]] = -1
    result = np.empty_like(ordered)
    np.put_along_axis(result, order, ordered, 1)
    return result


def or_else(nodes: np.ndarray, fallback: np.ndarray) -> np.ndarray:
    """Give the first of `fallback` to the documents for which a search found nothing."""
    nodes[nodes[:, 0] < 0, 0] = fallback[0]
    return nodes


def in_batches(vectors: Vectors, width: float, rank: Callable[[Vectors], Ranking]) -> Ranking:
    """Rank in bounded memory, when each document has about `width` candidates."""
    size = max(1, int(_PAIRS_PER_BATCH // max(width, 1)))
    if vectors.shape[0] <= size:
        return rank(vectors)
    parts = [rank(vectors[start : start + size]) for start in range(0, vectors.shape[0], size)]
    return Ranking(*map(np.concatenate, zip(*parts, strict=True)))
