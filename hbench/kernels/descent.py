"""Deciding from the top of the tree down."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import Annotated, Self

import numpy as np
from scipy.sparse import csr_matrix, vstack

from hbench.contract import Ranking
from hbench.kernels.classes import members_of
from hbench.kernels.compiled import require_positive
from hbench.kernels.groups import membership
from hbench.kernels.search import best
from hbench.kernels.shortlist import in_batches, places
from hbench.labels import Labels
from hbench.stored import Array, Ids, Nodes, storable

Scorer = Callable[[csr_matrix, np.ndarray, np.ndarray], np.ndarray]
"""Scores for (vectors, branches, the document of each branch), as `Linear.scores` gives."""
_Members = list[tuple[int, list[int]]]
"""Classes, each with the nodes that it has yet to pass."""


@storable("descent")
@dataclass(frozen=True)
class Descent:
    """A tree of choices that ends in the classes. Branch 0 is its root.

    A class with subclasses is one of the choices under itself, so a descent can stop there.
    A choice of one is no choice, and is left out.
    """

    parents: Ids
    classes: Nodes
    """The class at the end of each branch; -1 where it branches further."""
    routes: Annotated[np.ndarray, Array("id", 2)]
    """For each class's id, the branches that lead to it, padded with -1."""

    def check_state(self, nodes: int) -> None:
        derived = self.along(self.routes)
        same = map(np.array_equal, (self.parents, self.classes), (derived.parents, derived.classes))
        if len(self.routes) > nodes or not all(same):
            raise ValueError("the branches do not follow the routes")

    @classmethod
    def along(cls, routes: np.ndarray) -> Self:
        """The tree of these `routes`, whose branches are numbered from 1 in any order."""
        if not 0 < routes.max(initial=0) <= routes.size:
            raise ValueError("the routes' branches must be numbered from 1")
        parents, classes = np.full((2, routes.max() + 1), -1, np.int32)
        rows, levels = np.nonzero(routes >= 0)
        parents[routes[rows, levels]] = np.where(levels > 0, routes[rows, levels - 1], 0)
        lengths = (routes >= 0).sum(axis=1)
        [reached] = np.nonzero(lengths)
        classes[routes[reached, lengths[reached] - 1]] = reached
        return cls(parents, classes, routes)

    @classmethod
    def over(cls, classes: np.ndarray, ancestors: np.ndarray) -> Self:
        """`ancestors` has a row for each class: the nodes to pass on the way to it, or -1."""
        branches = count(1)
        routes: dict[int, list[int]] = {}
        ways = ([node for node in row if node >= 0] for row in ancestors.tolist())
        pending: list[tuple[list[int], _Members]] = [
            ([], list(zip(classes.tolist(), ways, strict=True)))
        ]
        while pending:
            route, members = pending.pop()
            choices: dict[int, _Members] = {}
            for node, way in members:
                choices.setdefault(way[0] if way else ~node, []).append((node, way[1:]))
            if len(choices) == 1 and len(members) > 1:
                pending.append((route, choices.popitem()[1]))
                continue
            for chosen in choices.values():
                longer = [*route, next(branches)]
                if len(chosen) == 1:
                    routes[chosen[0][0]] = longer
                else:
                    pending.append((longer, chosen))
        table = np.full((classes.max() + 1, max(map(len, routes.values()))), -1, np.int32)
        for node, route in routes.items():
            table[node, : len(route)] = route
        return cls.along(table)

    def members(self, labels: Labels) -> csr_matrix:
        """The documents under each branch, as a membership matrix."""
        # The root has them all, even one whose set of labels is empty.
        root = membership(np.zeros(labels.shape[0], np.int32), 1)
        return vstack([root, members_of(labels, len(self.parents), self.routes)[1:]], format="csr")

    def rank(self, vectors: csr_matrix, score: Scorer, beam: int, sets: bool = False) -> Ranking:
        """Follow the `beam` likeliest routes. Each choice is a softmax of its branches' scores.

        With `sets`, siblings may all be right, so each has a sigmoid of its own instead.
        """
        require_positive(beam=beam)
        beam = places(beam, len(self.parents))
        # A finished route is its own only child, so it stays in the beam at no cost.
        finished = np.where(self.classes >= 0, np.arange(len(self.classes)), -1)
        children = membership(np.column_stack([self.parents, finished]), len(self.parents))
        fan_out = np.diff(children.indptr)

        def descend(batch: csr_matrix) -> Ranking:
            shape = batch.shape[0], 1
            kept = Ranking(np.zeros(shape, np.int32), np.zeros(shape, np.float32))
            for _ in range(self.routes.shape[1]):
                documents, slots = np.nonzero(kept.nodes >= 0)
                branches = kept.nodes[documents, slots]
                options = children[branches]
                starts, widths = options.indptr[:-1], fan_out[branches]
                undecided = np.where(np.repeat(widths, widths) > 1, options.indices, -1)
                scores = score(batch, undecided, np.repeat(documents, widths))
                so_far = kept.scores[documents, slots]
                if sets:
                    scores = -np.logaddexp(0, -scores) * (undecided >= 0)
                else:
                    scores -= np.repeat(np.maximum.reduceat(scores, starts), widths)
                    so_far -= np.log(np.add.reduceat(np.exp(scores), starts))
                scores += np.repeat(so_far, widths)
                ends = options.indptr[np.searchsorted(documents, np.arange(shape[0] + 1))]
                kept = best(options.indices, scores, beam, ends)
            return Ranking(np.where(kept.nodes >= 0, self.classes[kept.nodes], -1), kept.scores)

        return in_batches(vectors, np.sort(fan_out)[-beam:].sum() / 2, descend)
