"""Adding documents up the taxonomy, and picking the branches that stand out."""

from typing import TYPE_CHECKING

import numpy as np

from hbench.labels import label_matrix
from hbench.taxonomy import Taxonomy

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


def under_each_node(
    taxonomy: Taxonomy, nodes: np.ndarray, values: np.ndarray | None = None
) -> np.ndarray:
    """The sum of `values`, or the count, of the `nodes` at or under each node, by any parent."""
    own = np.bincount(nodes, values, len(taxonomy)).astype(float)
    [used] = np.nonzero(own)
    return np.asarray(_with_ancestors(taxonomy, used).T @ own[used])


def top_branches(taxonomy: Taxonomy, scores: np.ndarray, most: int) -> list[int]:
    """The nodes with the highest scores above 0, none of which lies under another."""
    scores = np.round(scores, 9)  # So that equal ones tie.
    [nodes] = np.nonzero(scores > 0)
    ancestors = _with_ancestors(taxonomy, nodes)
    above = ancestors[:, nodes]
    # Of two with the same documents, the narrower says more.
    order = np.lexsort((np.diff(ancestors.indptr), scores[nodes]))
    chosen: list[int] = []
    while len(chosen) < most and len(order):
        chosen.append(int(nodes[best := order[-1]]))
        related = np.append(above[best].indices, above[:, best].nonzero()[0])
        order = order[~np.isin(order, related)]
    return chosen


def _with_ancestors(taxonomy: Taxonomy, nodes: np.ndarray) -> "csr_matrix":
    return taxonomy.with_ancestors(label_matrix(nodes, len(taxonomy)))
