"""The choices that lead to each class, and what there is to learn about them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_matrix, hstack

import hbench
from hbench import kernels


@dataclass(frozen=True)
class Tree:
    """Branch 0 is the root, and the others are the nodes that have training documents under them.

    A class with subclasses has one more branch, under itself, which means "stop here".
    """

    descent: kernels.Descent
    nodes: np.ndarray
    """The taxonomy's node for each branch."""
    levels: np.ndarray
    """The level of the taxonomy at which each branch is chosen."""

    @classmethod
    def over(cls, taxonomy: hbench.Taxonomy, labels: np.ndarray) -> Self:
        classes = np.unique(labels)
        passed = np.unique(np.append(taxonomy.paths[classes], -1))
        stops = np.intersect1d(classes, taxonomy.parents[passed[1:]])
        nodes = np.concatenate([passed, stops])
        parents = np.searchsorted(passed, np.concatenate([taxonomy.parents[passed[1:]], stops]))
        levels = taxonomy.depth(nodes) + (np.arange(len(nodes)) >= len(passed))

        routes = np.full((len(taxonomy), levels.max()), -1, np.int32)
        paths = taxonomy.paths[classes, : levels.max()]
        routes[classes] = np.where(paths < 0, -1, np.searchsorted(passed, paths))
        routes[stops, taxonomy.depths[stops]] = len(passed) + np.arange(len(stops))
        ends = np.where(np.isin(np.arange(len(nodes)), parents), -1, nodes)
        return cls(kernels.Descent(np.append(-1, parents), ends, routes), nodes, levels)

    @classmethod
    def flat(cls, taxonomy: hbench.Taxonomy, labels: np.ndarray) -> Self:
        """Every class straight under the root."""
        nodes = np.unique(np.append(labels, -1))
        routes = np.full((len(taxonomy), 1), -1, np.int32)
        routes[nodes[1:], 0] = np.arange(1, len(nodes))
        parents = np.where(nodes < 0, -1, 0)
        return cls(kernels.Descent(parents, nodes, routes), nodes, taxonomy.depth(nodes))

    @property
    def parents(self) -> np.ndarray:
        return self.descent.parents

    @property
    def is_flat(self) -> bool:
        return self.descent.routes.shape[1] == 1

    def contested(self) -> np.ndarray:
        """Whether each branch has a sibling. An only child is chosen without asking a model."""
        return np.append(False, np.bincount(self.parents[1:])[self.parents[1:]] > 1)


class Lesson(NamedTuple):
    """What one model has to learn."""

    branches: np.ndarray
    documents: np.ndarray
    right: csr_matrix
    """Shape (documents, outputs). An output after the branches' stands for "none of these"."""
    parents: np.ndarray
    """For each output, the one above it, or -1. Outputs compete with those of the same parent."""


@dataclass(frozen=True)
class Course:
    """Which model scores each branch, and from which documents it learns."""

    tree: Tree
    labels: np.ndarray
    members: csr_matrix
    """The documents under each branch."""
    model_of: np.ndarray
    """For each branch; -1 where it is not of this course."""
    pools: csr_matrix
    pool_of: np.ndarray
    """For each branch, the row of `pools` that holds its model's documents."""
    joint: bool
    """Whether one model scores all the levels."""

    @classmethod
    def of(
        cls,
        tree: Tree,
        labels: np.ndarray,
        model_of: np.ndarray | None = None,
        pool_of: np.ndarray | None = None,
        pools: csr_matrix | None = None,
        joint: bool = False,
    ) -> Self:
        """By default there is one model, pools are branches, and its pool is the root."""
        members, zeros = tree.descent.members(labels), np.zeros(len(tree.nodes), int)
        model_of = np.append(-1, (zeros if model_of is None else model_of)[1:])
        pool_of = zeros if pool_of is None else np.maximum(pool_of, 0)
        pools = members if pools is None else pools
        return cls(tree, labels, members, model_of, pools, pool_of, joint)

    def only(self, branches: np.ndarray) -> Self:
        return replace(self, model_of=np.where(branches, self.model_of, -1))

    def lessons(self) -> Iterator[Lesson]:
        """For each model that has a choice to make."""
        contested = self.tree.contested()
        asked = np.isin(self.model_of, self.model_of[contested]) & (self.model_of >= 0)
        models = kernels.membership(np.where(asked, self.model_of, -1), self.model_of.max() + 1)
        for branches in filter(len, np.split(models.indices, models.indptr[1:-1])):
            documents = self.pools[self.pool_of[branches[0]]].indices
            right = self.members[branches].tocsc()[:, documents].T
            if len(others := np.flatnonzero(right.getnnz(axis=1) == 0)):
                none = np.ones(len(others)), (others, np.zeros_like(others))
                right = hstack([right, csr_matrix(none, (len(documents), 1))], format="csr")
            parents = self.tree.parents[1:] - 1 if self.joint else np.full(right.shape[1], -1)
            yield Lesson(branches, documents, right, parents)
