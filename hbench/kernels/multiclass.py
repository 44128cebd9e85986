"""Multi-class learners that move weight between two classes at each step, with sparse weights.

Each step needs the one before it, so they run on one thread.
"""

from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from hbench.kernels.compiled import (
    CSR,
    Arrays,
    arrays,
    helper,
    integers,
    kernel,
    require_positive,
    stack_rows,
    unsigned,
)
from hbench.kernels.linear import Linear

# Each class's weights are a hash table. `key` is the term plus 1, so that 0 marks a free slot.
# `lag` sums each update times the steps before it, which gives the average at the end.
_SLOT = np.dtype([("key", np.uint32), ("weight", np.float32), ("lag", np.float32)])
_FRESH_LOAD, _MAX_LOAD = 0.45, 0.7


def train_passive_aggressive(
    vectors: csr_matrix,
    labels: np.ndarray,
    rivals: np.ndarray,
    order: np.ndarray,
    *,
    C: float = 1.0,
    prune: float = 0.0,
) -> Linear:
    """Averaged PA-II (Crammer et al., JMLR 2006), against the best of each document's `rivals`.

    Documents are visited in `order`. Weights no larger than `prune` are dropped, at the end and
    whenever a class runs out of room.
    """
    return _trained(vectors, labels, rivals, order, np.empty((0, 0), np.float32), C, prune)


def train_crammer_singer(
    vectors: csr_matrix,
    labels: np.ndarray,
    rivals: np.ndarray,
    order: np.ndarray,
    *,
    C: float = 1.0,
    prune: float = 0.0,
    routes: np.ndarray | None = None,
) -> Linear:
    """A Crammer-Singer SVM in which each document must beat its own `rivals`.

    Each visit optimises the document's most violating pair of dual variables, as LaRank does
    (Bordes et al., ICML 2007). The arguments are those of `train_passive_aggressive`.

    With `routes`, a row of nodes for each class from the top down and padded with -1, it is Cai and
    Hofmann's hierarchical SVM (CIKM 2004): a class scores the sum of its nodes' scores, and the
    margin between two classes is the square root of half the edges between them.
    """
    duals = np.zeros((len(rivals), rivals.shape[1] + 1), np.float32)
    duals[:, 0] = C
    return _trained(vectors, labels, rivals, order, duals, C, prune, routes)


def shuffled_epochs(documents: int, epochs: int, seed: int) -> np.ndarray:
    """An `order` that visits every document once in each epoch."""
    require_positive(epochs=epochs)
    visits = np.tile(np.arange(documents, dtype=np.int32), (epochs, 1))
    return np.random.default_rng(seed).permuted(visits, axis=1).ravel()


def _trained(
    vectors: csr_matrix,
    labels: np.ndarray,
    rivals: np.ndarray,
    order: np.ndarray,
    duals: np.ndarray,
    cost: float,
    prune: float,
    routes: np.ndarray | None = None,
) -> Linear:
    require_positive(C=cost)
    if not order.max() < len(labels) == len(rivals) == vectors.shape[0]:
        raise ValueError("each document needs a label and a row of rivals")
    if rivals.strides[0] == 0:  # The same row for all: a copy for each would not fit in memory.
        rivals = rivals[:1]
    classes = max(labels.max(), rivals.max()) + 1
    routes = np.arange(classes)[:, None] if routes is None else routes
    if len(routes) < classes:
        raise ValueError("each class needs a route")
    inputs = arrays(vectors), integers(labels), integers(rivals), unsigned(order), duals
    trained = _train(*inputs, integers(routes), routes.max() + 1, cost, prune)
    return Linear(stack_rows([trained], vectors.shape[1]))


@helper
def _find(table: np.ndarray, key: np.uint64) -> np.uint64:
    """The key's slot, or the free one where it belongs."""
    size = np.uint64(len(table))
    slot = (np.uint64(np.uint32(key * np.uint64(2654435761))) * size) >> np.uint64(32)
    while table[slot].key != key and table[slot].key != 0:
        slot += np.uint64(1)
        if slot == size:
            slot = np.uint64(0)
    return slot


@helper
def _dot(table: np.ndarray, terms: np.ndarray, values: np.ndarray) -> float:
    score = 0.0
    for entry in range(len(terms)):
        score += table[_find(table, np.uint64(terms[entry] + 1))].weight * values[entry]
    return score


@helper
def _add(
    table: np.ndarray, terms: np.ndarray, values: np.ndarray, change: float, lag: float
) -> int:
    """Returns how many terms were new to the table."""
    new = 0
    for entry in range(len(terms)):
        slot = table[_find(table, np.uint64(terms[entry] + 1))]
        new += slot.key == 0
        slot.key = terms[entry] + 1
        slot.weight += change * values[entry]
        slot.lag += change * values[entry] * lag
    return new


@helper
def _regrown(table: np.ndarray, extra: int, least: float) -> tuple[np.ndarray, int]:
    """A table with room for `extra` more, without the weights that never passed `least`."""
    size = 0
    for slot in table:
        if max(abs(slot.weight), abs(slot.weight - slot.lag)) <= least:
            slot.key = 0
        size += slot.key != 0
    grown = np.zeros(int((size + extra) / _FRESH_LOAD) + 1, _SLOT)
    for slot in table:
        if slot.key:
            grown[_find(grown, np.uint64(slot.key))] = slot
    return grown, size


@helper
def _parting(first: np.ndarray, second: np.ndarray) -> tuple[int, int]:
    """How many nodes two routes share, and how many only one of them has."""
    shared = apart = 0
    for level in range(len(first)):
        if first[level] != second[level]:
            apart += int(first[level] >= 0) + int(second[level] >= 0)
        elif first[level] >= 0:
            shared += 1
        else:
            break
    return shared, apart


@kernel(f"{CSR}, i4[::1], i4[:, ::1], u4[::1], f4[:, ::1], i4[:, ::1], i8, f8, f8")
def _train(
    vectors: Arrays,
    labels: np.ndarray,
    rivals: np.ndarray,
    order: np.ndarray,
    duals: np.ndarray,
    routes: np.ndarray,
    nodes: int,
    cost: float,
    prune: float,
) -> Arrays:
    ends, all_terms, all_values = vectors
    tables: list[Any] = [np.zeros(1, _SLOT) for _ in range(nodes)]
    sizes = np.zeros(nodes, np.int64)
    # Place 0 is the true class. A rival's loss is its score plus the margin that it is owed.
    classes, losses = np.empty(rivals.shape[1] + 1, np.int64), np.empty(rivals.shape[1] + 1)
    scores, scored_at = np.zeros(nodes), np.full(nodes, -1)
    for step, document in enumerate(order):
        entries = slice(ends[document], ends[document + 1])
        terms, values = all_terms[entries], all_values[entries]
        for place in range(len(classes)):
            rival = rivals[document % len(rivals), place - 1] if place else labels[document]
            classes[place], losses[place] = rival, -np.inf
            if rival >= 0 and (place == 0 or rival != classes[0]):
                losses[place] = np.sqrt(_parting(routes[rival], routes[classes[0]])[1] / 2)
                for node in routes[rival]:
                    if node < 0:
                        break
                    if scored_at[node] != step:
                        scores[node], scored_at[node] = _dot(tables[node], terms, values), step
                    losses[place] += scores[node]
        # Weight leaves the worst. PA gives it to the true class; Crammer-Singer's duals sum to C,
        # and it goes to the mildest place that has any.
        loser = np.argmax(losses)
        gainer = loser if len(duals) else 0
        for place in range(len(losses) if len(duals) else 0):
            if duals[document, place] > 0 and losses[place] < losses[gainer]:
                gainer = place
        shared, apart = _parting(routes[classes[gainer]], routes[classes[loser]])
        curvature = 1e-12 if len(duals) else 0.5 / cost
        for value in values:
            curvature += apart * value * value
        size, lag = (losses[loser] - losses[gainer]) / curvature, step / len(order)
        if len(duals):
            size, lag = min(duals[document, gainer], size), 0.0
            duals[document, gainer] -= size
            duals[document, loser] += size
        if size <= 0:
            continue
        for changed, change in ((classes[gainer], size), (classes[loser], -size)):
            for node in routes[changed, shared:]:
                if node < 0:
                    break
                if sizes[node] + len(terms) >= _MAX_LOAD * len(tables[node]):
                    tables[node], sizes[node] = _regrown(tables[node], len(terms), prune)
                sizes[node] += _add(tables[node], terms, values, change, lag)

    kept_terms, kept = np.empty(sizes.sum(), np.uint32), np.empty(sizes.sum(), np.float32)
    filled = 0
    for node in range(nodes):
        first = filled
        for slot in tables[node]:
            if slot.key and abs(slot.weight - slot.lag) > prune:
                kept_terms[filled], kept[filled] = slot.key - 1, slot.weight - slot.lag
                filled += 1
        sizes[node], tables[node] = filled - first, np.zeros(1, _SLOT)
    return sizes, kept_terms, kept
