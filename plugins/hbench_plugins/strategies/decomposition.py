"""How a strategy divides the choices in a tree among models."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_matrix, hstack

import hbench
from hbench import kernels
from hbench_plugins.strategies.tree import Tree


class Subproblem(NamedTuple):
    """What one model has to learn."""

    branches: np.ndarray
    documents: np.ndarray
    targets: csr_matrix
    """Shape (documents, outputs). An output after the branches' stands for "none of these"."""
    parents: np.ndarray
    """For each output, the one above it, or -1. Outputs compete with those of the same parent."""


@dataclass(frozen=True)
class Decomposition:
    """Which model scores each branch, and from which documents it learns."""

    tree: Tree
    labels: hbench.Labels
    members: csr_matrix
    """The documents under each branch."""
    model_of: np.ndarray
    """For each branch; -1 where another learner trains its model."""
    pools: csr_matrix
    pool_of: np.ndarray
    """For each branch, the row of `pools` that holds its model's documents."""
    joint: bool
    """Whether one model scores all the levels."""
    sets: bool
    """Whether several outputs that compete may be right, so that each is judged by itself."""

    @classmethod
    def of(
        cls,
        tree: Tree,
        labels: hbench.Labels,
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
        return cls(tree, labels, members, model_of, pools, pool_of, joint, hbench.are_sets(labels))

    def only(self, branches: np.ndarray) -> Self:
        return replace(self, model_of=np.where(branches, self.model_of, -1))

    def one_vs_rest(self) -> Self:
        """A binary model for each branch, on the same documents, for a learner of one label."""
        own = np.where(self.model_of < 0, -1, np.arange(len(self.model_of)))
        return replace(self, model_of=own, joint=False, sets=False)

    def subproblems(self) -> Iterator[Subproblem]:
        """For each model that has a choice to make."""
        contested = self.tree.contested()
        asked = np.isin(self.model_of, self.model_of[contested]) & (self.model_of >= 0)
        models = kernels.membership(np.where(asked, self.model_of, -1), self.model_of.max() + 1)
        for branches in filter(len, np.split(models.indices, models.indptr[1:-1])):
            documents = self.pools[self.pool_of[branches[0]]].indices
            targets = self.members[branches].tocsc()[:, documents].T
            if not self.sets and len(others := np.flatnonzero(targets.getnnz(axis=1) == 0)):
                none = np.ones(len(others)), (others, np.zeros_like(others))
                targets = hstack([targets, csr_matrix(none, (len(documents), 1))], format="csr")
            parents = self.tree.parents[1:] - 1 if self.joint else np.full(targets.shape[1], -1)
            yield Subproblem(branches, documents, targets, parents)
