"""Documents' labels: one node each, or a set of nodes each. One label is a set of one."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

Labels: TypeAlias = "np.ndarray | csr_matrix"
"""A node id for each document or, for sets, a `label_matrix`."""


def are_sets(labels: Labels) -> bool:
    return not isinstance(labels, np.ndarray)


def label_matrix(labels: Labels, nodes: int) -> csr_matrix:
    """Shape (documents, nodes), with a one at each label. An array may have rows padded with -1."""
    if not isinstance(labels, np.ndarray):
        return labels
    rows = labels[:, None] if labels.ndim == 1 else labels
    return _matrix(rows[rows >= 0], (rows >= 0).sum(axis=1), nodes)


def matrix_of_sets(sets: Iterable[Sequence[int]], nodes: int) -> csr_matrix:
    """A `label_matrix` from each document's node ids. A repeat counts once."""
    rows = list(sets)
    ids = np.fromiter(chain.from_iterable(rows), np.int32)
    return _matrix(ids, np.fromiter(map(len, rows), np.int64), nodes)


def class_sizes(labels: Labels, nodes: int) -> np.ndarray:
    """How many documents have each node as a label."""
    ids = labels if isinstance(labels, np.ndarray) else labels.indices
    return np.bincount(ids, minlength=nodes)


def _matrix(ids: np.ndarray, sizes: np.ndarray, nodes: int) -> csr_matrix:
    from scipy.sparse import csr_matrix  # Slow to import, and showing a board needs none.

    if len(ids) and not 0 <= ids.min() <= ids.max() < nodes:
        raise ValueError(f"node ids must be between 0 and {nodes - 1}")
    ends = np.concatenate([[0], np.cumsum(sizes)])
    matrix = csr_matrix((np.ones(len(ids), np.float32), ids, ends), (len(sizes), nodes))
    matrix.sum_duplicates()
    matrix.data[:] = 1
    return matrix
