"""From nodes and edges to a taxonomy. Nothing here depends on the order that they came in."""

from collections import defaultdict
from itertools import chain, count
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np

from hbench.data.hierarchy.listing import Listing, counted, name_of
from hbench.data.limits import MAX_CLASSES, MAX_DEPTH
from hbench.errors import UsageError
from hbench.taxonomy import Taxonomy

_CYCLE_SHOWN = 12


class Hierarchy(NamedTuple):
    taxonomy: Taxonomy
    descriptions: list[str] | None
    note: str
    annotated: bool


def build(listing: Listing, break_cycles: bool) -> Hierarchy:
    """Of a node's parents, the spanning tree has the one nearest the top, then the first by id."""
    keys, edges = _numbered(listing)
    if not keys:
        raise UsageError(f"{listing.source} has no categories.")
    if len(keys) > MAX_CLASSES:
        raise UsageError(f"{listing.source} is past the limit of {MAX_CLASSES:,} classes.")
    size, notes = len(keys), listing.notes
    if len(cyclic := _on_cycles(size, edges)[0]):
        if not break_cycles:
            raise _cycle_refusal(listing, keys, edges[cyclic])
        closing = _closing_edges(size, edges)
        edges = np.delete(edges, closing, axis=0)
        notes = [*notes, f"{counted(len(closing), 'edge')} dropped to break cycles"]

    depths = _depths(size, edges, np.flatnonzero(np.bincount(edges[:, 1], minlength=size) == 0))
    if depths.max() > MAX_DEPTH:
        deepest = name_of(keys[depths.argmax()])
        raise UsageError(
            f"{listing.source} puts {deepest!r} below the limit of {MAX_DEPTH} levels."
        )
    parents, extra = _spanning_tree(edges, depths)
    if several := int(np.count_nonzero(np.bincount(extra[:, 1]))):
        notes = [*notes, f"{counted(several, 'node')} with several parents"]

    ids = _preorder(parents, depths)
    order = np.argsort(ids)
    keys = [keys[node] for node in order.tolist()]
    names = tuple(map(name_of, keys))
    titles = tuple(map(listing.titles.get, keys, names)) if listing.titles else names
    parents = np.append(ids, Taxonomy.ROOT)[parents[order]]
    taxonomy = Taxonomy(names, parents, titles, ids[extra[:, ::-1]])
    described = (
        [listing.descriptions.get(key, "") for key in keys] if listing.descriptions else None
    )
    sizes = f"{counted(size, 'node')} on {counted(taxonomy.height, 'level')}"
    note = f"Taxonomy from {PurePath(listing.source).name}: {'; '.join([sizes, *notes])}."
    return Hierarchy(taxonomy, described, note, listing.annotated)


def _numbered(listing: Listing) -> tuple[list[str], np.ndarray]:
    """The keys and the distinct (parent, child) rows, both in order."""
    met: defaultdict[str, int] = defaultdict(count().__next__)
    ends = np.fromiter(map(met.__getitem__, chain.from_iterable(listing.edges)), np.int64)
    keys = [*met, *listing.nodes.difference(met)]
    order = sorted(range(len(keys)), key=keys.__getitem__)
    edges = np.argsort(order)[ends].reshape(-1, 2)
    distinct = _matrix(len(keys), edges[edges[:, 0] != edges[:, 1]])
    return [keys[place] for place in order], np.column_stack(distinct.nonzero())


def _matrix(size: int, edges: np.ndarray) -> Any:
    from scipy.sparse import csr_matrix  # Slow to import, and needless on a cache hit.

    return csr_matrix((np.ones(len(edges)), (edges[:, 0], edges[:, 1])), (size, size))


def _on_cycles(size: int, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the edges that lie on a cycle, and each node's strong component."""
    from scipy.sparse.csgraph import connected_components

    _, components = connected_components(_matrix(size, edges), connection="strong")
    return np.flatnonzero(components[edges[:, 0]] == components[edges[:, 1]]), components


def _depths(size: int, edges: np.ndarray, tops: np.ndarray) -> np.ndarray:
    """By the shortest way down."""
    from scipy.sparse.csgraph import dijkstra

    return 1 + dijkstra(_matrix(size, edges), indices=tops, min_only=True).astype(np.int64)


def _closing_edges(size: int, edges: np.ndarray) -> np.ndarray:
    """The positions of edges to drop: those on a cycle that climb furthest towards the top.

    No node loses its shortest way down. A cycle with nothing above it hangs from its first id.
    """
    cyclic, components = _on_cycles(size, edges)
    entered = components[np.delete(edges[:, 1], cyclic)]
    _, firsts = np.unique(components, return_index=True)
    depths = _depths(size, edges, firsts[np.bincount(entered, minlength=len(firsts)) == 0])
    places = np.argsort(np.argsort(depths, kind="stable"))
    climbs = places[edges[:, 0]] - places[edges[:, 1]]
    dropped = np.zeros(len(edges), bool)
    while len(cyclic):
        upward = cyclic[climbs[cyclic] > 0]
        groups = components[edges[upward, 0]]
        upward = upward[np.lexsort((upward, -climbs[upward], groups))]
        _, starts, counts = np.unique(np.sort(groups), return_index=True, return_counts=True)
        ranks = np.arange(len(upward)) - np.repeat(starts, counts)
        # One edge may open many cycles, so look again after each eighth of a component's.
        dropped[upward[8 * ranks < np.repeat(counts, counts)]] = True
        left = cyclic[~dropped[cyclic]]
        still, components = _on_cycles(size, edges[left])
        cyclic = left[still]
    return np.flatnonzero(dropped)


def _cycle_refusal(listing: Listing, keys: list[str], cyclic: np.ndarray) -> UsageError:
    from scipy.sparse.csgraph import breadth_first_order

    first, second = cyclic[0]
    _, above = breadth_first_order(_matrix(len(keys), cyclic), second)
    climb = [first]
    while climb[-1] != second:
        climb.append(above[climb[-1]])
    names = [name_of(keys[node]) for node in (first, *reversed(climb))]
    if len(names) > _CYCLE_SHOWN:
        names[_CYCLE_SHOWN - 2 : -1] = ["..."]
    return UsageError(
        f"{listing.source} has a cycle, {Taxonomy.SEPARATOR.join(names)}. "
        "Remove one of its edges, or pass --break-cycles."
    )


def _spanning_tree(edges: np.ndarray, depths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each node's parent, and the edges that are left over."""
    [steps] = np.nonzero(depths[edges[:, 0]] + 1 == depths[edges[:, 1]])
    children, firsts = np.unique(edges[steps, 1], return_index=True)
    parents = np.full(len(depths), Taxonomy.ROOT)
    parents[children] = edges[steps[firsts], 0]
    return parents, np.delete(edges, steps[firsts], axis=0)


def _preorder(parents: np.ndarray, depths: np.ndarray) -> np.ndarray:
    """Each node's place among the sorted paths, which is how `Taxonomy.from_paths` numbers them."""
    order = np.lexsort((parents, depths))
    levels = np.split(order, np.flatnonzero(np.diff(depths[order])) + 1)
    sizes = np.ones(len(parents) + 1, np.int64)  # The virtual root is last, at -1.
    for nodes in reversed(levels):
        np.add.at(sizes, parents[nodes], sizes[nodes])
    ids = np.full(len(parents) + 1, -1)
    for nodes in levels:
        before = np.cumsum(sizes[nodes]) - sizes[nodes]
        eldest = np.searchsorted(parents[nodes], parents[nodes])
        ids[nodes] = ids[parents[nodes]] + 1 + before - before[eldest]
    return ids[:-1]
