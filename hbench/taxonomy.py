"""The tree or graph of categories."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

_MOST_ANCESTORS_HELD = 50_000_000


def _frozen(values: ArrayLike) -> np.ndarray:
    array = np.array(values, dtype=np.int32)
    array.flags.writeable = False
    return array


@dataclass(frozen=True, eq=False, repr=False)
class Taxonomy:
    """An immutable tree over node ids 0..n-1, under a virtual root whose id is -1.

    A parent's id is lower than its children's. A node is identified by its whole path: names are
    opaque and may repeat under different parents. Where a node has several parents, `parents` and
    all that follows from it describe a spanning tree, and `ancestors` the whole graph.
    """

    names: tuple[str, ...]
    parents: np.ndarray
    titles: tuple[str, ...] = ()
    """What people read in the place of each name. By default, the names."""
    extra_edges: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))
    """A (node, parent) row for each parent besides the one in `parents`. They close no cycle."""

    ROOT: ClassVar[int] = -1
    SEPARATOR: ClassVar[str] = " > "

    def __post_init__(self) -> None:
        object.__setattr__(self, "names", tuple(self.names))
        object.__setattr__(self, "parents", _frozen(self.parents))
        object.__setattr__(self, "titles", tuple(self.titles) or self.names)
        edges = np.reshape(self.extra_edges, (-1, 2))
        edges = edges[np.lexsort(edges.T[::-1])]
        edges = np.delete(edges, np.flatnonzero(~np.diff(edges, axis=0).any(axis=1)), axis=0)
        object.__setattr__(self, "extra_edges", _frozen(edges))
        if self.parents.shape != (len(self),) or len(self.titles) != len(self):
            raise ValueError("a taxonomy needs one parent and one title for each name")
        if np.any((self.parents < self.ROOT) | (self.parents >= np.arange(len(self)))):
            raise ValueError("each parent must be -1 or an earlier node")
        if len(self._child_named) < len(self):
            raise ValueError("two children of one parent have the same name")
        if not self.is_tree:
            self._check_extra_edges()

    def _check_extra_edges(self) -> None:
        from scipy.sparse.csgraph import connected_components

        nodes, parents = self.extra_edges.T
        if self.extra_edges.min() < 0 or self.extra_edges.max() >= len(self):
            raise ValueError("an extra edge must join two nodes")
        if np.any(self.parents[nodes] == parents):
            raise ValueError("an extra edge repeats an edge of the tree")
        components, _ = connected_components(self.parent_matrix, connection="strong")
        if components < len(self) or np.any(nodes == parents):
            raise ValueError("the extra edges close a cycle")

    @classmethod
    def from_paths(cls, paths: Iterable[Sequence[str]]) -> Self:
        """The tree of these paths and their prefixes. Ids do not depend on the paths' order."""
        nodes: set[tuple[str, ...]] = set()
        for names in paths:
            if isinstance(names, str):
                raise TypeError(f"a path is a sequence of names, not the string {names!r}")
            path = tuple(names)
            while path and path not in nodes:
                nodes.add(path)
                path = path[:-1]
        ids = {path: node for node, path in enumerate(sorted(nodes))}
        parents = np.array([ids.get(path[:-1], cls.ROOT) for path in ids])
        return cls(tuple(path[-1] for path in ids), parents)

    def __len__(self) -> int:
        return len(self.names)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Taxonomy)
            and (self.names, self.titles) == (other.names, other.titles)
            and np.array_equal(self.extra_edges, other.extra_edges)
            and np.array_equal(self.parents, other.parents)
        )

    def __hash__(self) -> int:
        return hash(self.names)

    def __repr__(self) -> str:
        return f"Taxonomy({len(self)} nodes, {len(self.leaves)} leaves, {self.height} levels)"

    def __reduce__(self) -> tuple[Any, ...]:
        # Leaves the derived tables out of a saved model, and keeps the copy read-only.
        return type(self), (self.names, self.parents, self.titles, self.extra_edges)

    def as_dict(self) -> dict[str, Any]:
        """The one stored form: JSON values, which `Taxonomy(**fields)` reads."""
        fields: dict[str, Any] = {"names": self.names, "parents": self.parents.tolist()}
        fields |= {"titles": self.titles} if self.has_titles else {}
        return fields | ({} if self.is_tree else {"extra_edges": self.extra_edges.tolist()})

    @property
    def is_tree(self) -> bool:
        return not len(self.extra_edges)

    @cached_property
    def has_titles(self) -> bool:
        return self.titles != self.names

    @cached_property
    def parent_matrix(self) -> csr_matrix:
        """Shape (nodes, nodes): true at each of a node's parents."""
        from scipy.sparse import csr_matrix  # Slow to import, and a tree's board needs none.

        [below] = np.nonzero(self.parents != self.ROOT)
        edges = np.vstack([np.column_stack([below, self.parents[below]]), self.extra_edges])
        return csr_matrix((np.ones(len(edges), bool), tuple(edges.T)), (len(self), len(self)))

    @cached_property
    def ancestors(self) -> csr_matrix:
        """Shape (nodes, nodes): ones at each node and all its ancestors, by every parent."""
        from scipy.sparse import csr_matrix, identity

        if not self.is_tree:
            return self._climbed(identity(len(self), bool, "csr")).astype(np.float32)
        nodes, ends = self.paths[self.paths != self.ROOT], np.append(0, np.cumsum(self.depths))
        return csr_matrix((np.ones(len(nodes), np.float32), nodes, ends), (len(self), len(self)))

    def with_ancestors(self, sets: csr_matrix) -> csr_matrix:
        """Rows of nodes, each with their ancestors added. A large graph's need not all be held."""
        if not self._ancestors_are_few:
            return self._climbed(sets)
        reached = (sets.astype(bool) @ self.ancestors).astype(bool)
        reached.sort_indices()
        return reached

    def _climbed(self, sets: csr_matrix) -> csr_matrix:
        reached = newest = sets.astype(bool)
        while newest.nnz:
            newest = (newest @ self.parent_matrix) > reached
            reached = reached + newest
        reached.sort_indices()
        return reached

    @cached_property
    def _ancestors_are_few(self) -> bool:
        """Judged by the ways up from each node, which are no fewer, and quick to count."""
        ways, total = np.ones(len(self)), 0.0
        while not self.is_tree and ways.any() and total <= _MOST_ANCESTORS_HELD:
            ways, total = self.parent_matrix @ ways, total + ways.sum()
        return total <= _MOST_ANCESTORS_HELD

    @cached_property
    def depths(self) -> np.ndarray:
        """Each node's depth; top categories have depth 1."""
        depths = np.ones(len(self), np.int32)
        above = self.parents
        while (inside := above != self.ROOT).any():
            depths += inside
            above = np.where(inside, self.parents[above], self.ROOT)
        return _frozen(depths)

    @property
    def height(self) -> int:
        return int(self.depths.max(initial=0))

    @cached_property
    def leaves(self) -> np.ndarray:
        return _frozen(
            np.flatnonzero(np.bincount(self.parents + 1, minlength=len(self) + 1)[1:] == 0)
        )

    @cached_property
    def paths(self) -> np.ndarray:
        """Shape (nodes, height): the ids from the top category down to each node, then -1."""
        paths = np.full((len(self), self.height), self.ROOT, np.int32)
        for level in range(self.height):
            nodes = np.flatnonzero(self.depths == level + 1)
            paths[nodes, :level] = paths[self.parents[nodes], :level]
            paths[nodes, level] = nodes
        return _frozen(paths)

    def subgraph(self, nodes: np.ndarray) -> Self:
        """These nodes, in ascending order, and the edges among them."""
        ids = np.full(len(self) + 1, self.ROOT)  # The virtual root is last, at -1.
        ids[nodes] = np.arange(len(nodes))
        edges = ids[self.extra_edges]
        return type(self)(
            tuple(self.names[node] for node in nodes),
            ids[self.parents[nodes]],
            tuple(self.titles[node] for node in nodes),
            edges[(edges != self.ROOT).all(axis=1)],
        )

    def children(self, node: int) -> np.ndarray:
        return np.flatnonzero(self.parents == node)

    def path(self, node: int) -> tuple[str, ...]:
        """The names from the top category down to `node`."""
        steps = () if node == self.ROOT else self.paths[node].tolist()
        return tuple([self.names[step] for step in steps if step >= 0])

    def title_path(self, node: int) -> tuple[str, ...]:
        """As `path`, for people to read."""
        return tuple(self.titles[step] for step in self.paths[node, : self.depth(node)])

    def label(self, node: int) -> str:
        """The path as it is written: `A > B`."""
        return self.SEPARATOR.join(self.path(node))

    def title_label(self, node: int) -> str:
        """As `label`, for people to read."""
        return self.SEPARATOR.join(self.title_path(node))

    def node(self, path: Sequence[str]) -> int:
        """The id at the end of a path of names; KeyError if there is none."""
        node = self.ROOT
        for name in path:
            node = self._child_named[node, name]
        return node

    def depth(self, nodes: ArrayLike) -> np.ndarray:
        """Like `depths[nodes]`, with 0 for the virtual root."""
        nodes = np.asarray(nodes)
        return np.where(nodes == self.ROOT, 0, self.depths[nodes])

    def ancestor(self, nodes: ArrayLike, depth: ArrayLike) -> np.ndarray:
        """Each node's ancestor at `depth`; a node that is no deeper stands for itself."""
        depth = np.minimum(depth, self.depth(nodes))
        return np.where(depth > 0, self.paths[np.asarray(nodes), depth - 1], self.ROOT)

    def lca(self, first: ArrayLike, second: ArrayLike) -> np.ndarray:
        """Lowest common ancestors, pair by pair; -1 under different top categories."""
        steps = self.paths[np.asarray(first)]
        shared = ((steps == self.paths[np.asarray(second)]) & (steps != self.ROOT)).sum(axis=-1)
        return self.ancestor(first, np.minimum(shared, self.depth(second)))

    def distance(self, first: ArrayLike, second: ArrayLike) -> np.ndarray:
        """Edges between nodes, pair by pair."""
        return self.depth(first) + self.depth(second) - 2 * self.depth(self.lca(first, second))

    @cached_property
    def _child_named(self) -> dict[tuple[int, str], int]:
        keys = zip(self.parents.tolist(), self.names, strict=True)
        return {key: node for node, key in enumerate(keys)}
