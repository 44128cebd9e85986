"""Documents' labels: one node each, or a set of nodes each. One label is a set of one."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, TypeAlias, TypeGuard

import numpy as np

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

    from hbench.taxonomy import Taxonomy

Labels: TypeAlias = "np.ndarray | csr_matrix"
"""A node id for each document or, for sets, a `label_matrix`."""


@dataclass(frozen=True, eq=False)
class Predictions:
    """What is kept of a method's answers, to be scored."""

    chosen: Labels
    ranking: np.ndarray | None = None
    """Shape (documents, places): node ids, best first, padded with -1."""

    def __len__(self) -> int:
        return int(self.chosen.shape[0])

    def __getitem__(self, rows: np.ndarray) -> Predictions:
        return Predictions(self.chosen[rows], None if self.ranking is None else self.ranking[rows])

    @classmethod
    def of_one_label(cls, nodes: np.ndarray) -> Predictions:
        """From a node for each document, or a ranking whose first is the choice."""
        return cls(nodes[:, 0], nodes) if nodes.ndim == 2 else cls(nodes)


def are_sets(labels: Labels) -> TypeGuard[csr_matrix]:
    return not isinstance(labels, np.ndarray)


def label_matrix(labels: Labels, nodes: int) -> csr_matrix:
    """Shape (documents, nodes), with a one at each label. An array may have rows padded with -1."""
    if not isinstance(labels, np.ndarray):
        return labels
    rows = labels[:, None] if labels.ndim == 1 else labels
    return matrix_of_sizes(rows[rows >= 0], (rows >= 0).sum(axis=1), nodes)


def matrix_of_sets(sets: Iterable[Sequence[int]], nodes: int) -> csr_matrix:
    """A `label_matrix` from each document's node ids. A repeat counts once."""
    rows = list(sets)
    ids = np.fromiter(chain.from_iterable(rows), np.int32)
    return matrix_of_sizes(ids, np.fromiter(map(len, rows), np.int64), nodes)


def label_pairs(labels: Labels) -> tuple[np.ndarray, np.ndarray]:
    """The document and the node of each label, in the documents' order."""
    if isinstance(labels, np.ndarray):
        return np.arange(len(labels)), labels
    return np.repeat(np.arange(labels.shape[0]), np.diff(labels.indptr)), labels.indices


def class_sizes(labels: Labels, nodes: int) -> np.ndarray:
    """How many documents have each node as a label."""
    return np.bincount(label_pairs(labels)[1], minlength=nodes)


def joined_labels(parts: Sequence[Labels]) -> Labels:
    """Of several groups of documents, one after another."""
    if not any(map(are_sets, parts)):
        return np.concatenate(parts)
    from scipy.sparse import vstack

    nodes = next(part.shape[1] for part in parts if are_sets(part))
    return vstack([label_matrix(part, nodes) for part in parts], format="csr")


def without_ancestors(sets: csr_matrix, taxonomy: Taxonomy) -> csr_matrix:
    """Of sets that hold all their own ancestors, the labels that no other implies."""
    return (sets > (sets @ taxonomy.parent_matrix).astype(bool)).astype(np.float32).sorted_indices()


def settled_labels(splits: Mapping[str, csr_matrix], taxonomy: Taxonomy) -> dict[str, Labels]:
    """A data set's labels in their one form: arrays, if each document has just one.

    Where every set holds all its own ancestors, as in HiAGM's files, those are dropped as implied.
    """
    if not any(((m @ taxonomy.parent_matrix).astype(bool) > m).nnz for m in splits.values()):
        splits = {name: without_ancestors(sets, taxonomy) for name, sets in splits.items()}
    single = all((np.diff(sets.indptr) == 1).all() for sets in splits.values())
    return {
        name: sets.indices.astype(np.int32) if single else sets for name, sets in splits.items()
    }


def matrix_of_sizes(ids: np.ndarray, sizes: np.ndarray, nodes: int) -> csr_matrix:
    """A `label_matrix` from the sets' ids, one set after another, and each set's size."""
    from scipy.sparse import csr_matrix  # Slow to import, and showing a board needs none.

    if len(ids) and not 0 <= ids.min() <= ids.max() < nodes:
        raise ValueError(f"node ids must be between 0 and {nodes - 1}")
    ends = np.concatenate([[0], np.cumsum(sizes)])
    matrix = csr_matrix((np.ones(len(ids), np.float32), ids, ends), (len(sizes), nodes), copy=True)
    matrix.sum_duplicates()
    matrix.data[:] = 1
    return matrix
