"""Deciding from the top of the tree down."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Annotated, Self

import numpy as np
from scipy.sparse import csr_matrix, vstack

from hbench.contract import Ranking
from hbench.kernels.classes import members_of
from hbench.kernels.compiled import require_positive
from hbench.kernels.groups import membership
from hbench.kernels.search import best
from hbench.kernels.shortlist import distinct, in_batches, places
from hbench.labels import Labels
from hbench.matrices import row_sizes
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
    most_children: int = 2_000
    """A branch with more is `crowded`."""

    def check_state(self, nodes: int) -> None:
        require_positive(most_children=self.most_children)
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

    @property
    def crowded(self) -> np.ndarray:
        """Whether each branch has too many children to score them all for each document."""
        return np.bincount(self.parents[1:], minlength=len(self.parents)) > self.most_children

    def rank(
        self,
        vectors: csr_matrix,
        score: Scorer,
        beam: int,
        sets: bool = False,
        shortlist: Callable[[csr_matrix], np.ndarray] | None = None,
    ) -> Ranking:
        """Follow the `beam` likeliest routes. Each choice is a softmax of its branches' scores.

        With `sets`, siblings may all be right, so each has a sigmoid of its own instead.
        `shortlist` gives a row of likely classes for each document. A `crowded` branch then
        offers only its first few children and those that lead to these.
        """
        require_positive(beam=beam)
        beam = places(beam, len(self.parents))
        children, fan_out, largest = self._children

        def descend(batch: csr_matrix) -> Ranking:
            shape, likely = (batch.shape[0], 1), shortlist(batch) if shortlist else None
            kept = Ranking(np.zeros(shape, np.int32), np.zeros(shape, np.float32))
            for level in range(self.routes.shape[1]):
                documents, slots = (kept.nodes >= 0).nonzero()
                branches = kept.nodes[documents, slots]
                offered, firsts = children.indices, children.indptr[branches]
                widths = fan_out[branches]
                if likely is not None and len(rows := np.flatnonzero(widths > self.most_children)):
                    few = self._towards(likely[documents[rows]], branches[rows], level, beam)
                    widths[rows] = (few >= 0).sum(axis=1)
                    firsts[rows] = len(offered) + widths[rows].cumsum() - widths[rows]
                    offered = np.append(offered, few[few >= 0])
                bounds = np.concatenate([[0], widths.cumsum()])
                starts = bounds[:-1]
                options = offered[np.arange(bounds[-1]) + (firsts - starts).repeat(widths)]
                undecided = np.where((widths > 1).repeat(widths), options, -1)
                scores = score(batch, undecided, documents.repeat(widths))
                so_far = kept.scores[documents, slots]
                if sets:
                    scores = -np.logaddexp(0, -scores) * (undecided >= 0)
                else:
                    scores -= np.maximum.reduceat(scores, starts).repeat(widths)
                    so_far -= np.log(np.add.reduceat(np.exp(scores), starts))
                scores += so_far.repeat(widths)
                ends = bounds[documents.searchsorted(np.arange(shape[0] + 1))]
                kept = best(options, scores, beam, ends)
            return Ranking(np.where(kept.nodes >= 0, self.classes[kept.nodes], -1), kept.scores)

        widest = largest[:beam]
        if shortlist:
            widest = widest.clip(max=self.most_children)
        return in_batches(vectors, widest.sum() / 2, descend)

    @cached_property
    def _children(self) -> tuple[csr_matrix, np.ndarray, np.ndarray]:
        """Of each branch; how many each has; and those numbers, largest first."""
        # A finished route is its own only child, so it stays in the beam at no cost.
        finished = np.where(self.classes >= 0, np.arange(len(self.classes)), -1)
        children = membership(np.column_stack([self.parents, finished]), len(self.parents))
        return children, row_sizes(children), np.sort(row_sizes(children))[::-1]

    def _towards(
        self, classes: np.ndarray, branches: np.ndarray, level: int, beam: int
    ) -> np.ndarray:
        """For each branch, its children on the way to its row of `classes`, among padding.

        Its first children follow, so that the beam is filled even if there are none.
        """
        children = self._children[0]
        steps = self.routes[classes, level]
        steps[(classes < 0) | (self.parents[steps] != branches[:, None])] = -1
        firsts = children.indptr[branches, None] + np.arange(min(beam + 1, self.most_children))
        return distinct(np.hstack([steps, children.indices[firsts]]))
