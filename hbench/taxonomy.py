"""The tree of categories."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike


def _frozen(values: ArrayLike) -> np.ndarray:
    array = np.array(values, dtype=np.int32)
    array.flags.writeable = False
    return array


@dataclass(frozen=True, eq=False, repr=False)
class Taxonomy:
    """An immutable tree over node ids 0..n-1, under a virtual root whose id is -1.

    A parent's id is lower than its children's. A node is identified by its whole path: names are
    opaque and may repeat under different parents.
    """

    names: tuple[str, ...]
    parents: np.ndarray

    ROOT: ClassVar[int] = -1
    SEPARATOR: ClassVar[str] = " > "

    def __post_init__(self) -> None:
        object.__setattr__(self, "names", tuple(self.names))
        object.__setattr__(self, "parents", _frozen(self.parents))
        if self.parents.shape != (len(self),):
            raise ValueError("a taxonomy needs one parent for each name")
        if np.any((self.parents < self.ROOT) | (self.parents >= np.arange(len(self)))):
            raise ValueError("each parent must be -1 or an earlier node")
        if len(self._child_named) < len(self):
            raise ValueError("two children of one parent have the same name")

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
            and self.names == other.names
            and np.array_equal(self.parents, other.parents)
        )

    def __hash__(self) -> int:
        return hash(self.names)

    def __repr__(self) -> str:
        return f"Taxonomy({len(self)} nodes, {len(self.leaves)} leaves, {self.height} levels)"

    def __reduce__(self) -> tuple[Any, ...]:
        # Leaves the derived tables out of a saved model, and keeps the copy read-only.
        return type(self), (self.names, self.parents)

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
        return _frozen(np.setdiff1d(np.arange(len(self)), self.parents))

    @cached_property
    def paths(self) -> np.ndarray:
        """Shape (nodes, height): the ids from the top category down to each node, then -1."""
        paths = np.full((len(self), self.height), self.ROOT, np.int32)
        for level in range(self.height):
            nodes = np.flatnonzero(self.depths == level + 1)
            paths[nodes, :level] = paths[self.parents[nodes], :level]
            paths[nodes, level] = nodes
        return _frozen(paths)

    def children(self, node: int) -> np.ndarray:
        return np.flatnonzero(self.parents == node)

    def path(self, node: int) -> tuple[str, ...]:
        """The names from the top category down to `node`."""
        return tuple(self.names[step] for step in self.paths[node, : self.depth(node)])

    def label(self, node: int) -> str:
        """The path as people write it: `A > B`."""
        return self.SEPARATOR.join(self.path(node))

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
