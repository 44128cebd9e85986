"""Adding documents up the tree, and picking the branches that stand out."""

import numpy as np

from hbench.taxonomy import Taxonomy


def under_each_node(
    tree: Taxonomy, truth: np.ndarray, values: np.ndarray | None = None
) -> np.ndarray:
    """The sum of `values`, or the count, of the documents at or under each node."""
    sums = np.bincount(truth, values, len(tree)).astype(float)
    for depth in range(tree.height, 1, -1):
        [nodes] = np.nonzero(tree.depths == depth)
        np.add.at(sums, tree.parents[nodes], sums[nodes])
    return sums


def top_branches(tree: Taxonomy, scores: np.ndarray, most: int) -> list[int]:
    """The nodes with the highest scores above 0, none of which lies under another."""
    chosen: list[int] = []
    open_ = scores > 1e-9
    while len(chosen) < most and open_.any():
        node = int(np.lexsort((tree.depths, np.where(open_, scores, -np.inf)))[-1])
        chosen.append(node)
        open_[tree.paths[node, : tree.depths[node]]] = False
        open_ &= tree.paths[:, tree.depths[node] - 1] != node
    return chosen
