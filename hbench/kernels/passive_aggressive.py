"""Averaged multi-class PA-II (Crammer et al., JMLR 2006) with sparse weights."""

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
    """Visit the documents in `order`, setting each against the best of its row of `rivals`.

    Weights no larger than `prune` are dropped, at the end and whenever a class runs out of room.
    Each step needs the one before it, so this runs on one thread.
    """
    require_positive(C=C, steps=len(order))
    if not order.max() < len(labels) == len(rivals) == vectors.shape[0]:
        raise ValueError("each document needs a label and a row of rivals")
    if rivals.strides[0] == 0:  # The same row for all: a copy for each would not fit in memory.
        rivals = rivals[:1]
    nodes = max(labels.max(), rivals.max()) + 1
    inputs = arrays(vectors), integers(labels), integers(rivals), unsigned(order)
    return Linear(stack_rows([_train(*inputs, nodes, C, prune)], vectors.shape[1]))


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


@kernel(f"{CSR}, i4[::1], i4[:, ::1], u4[::1], i8, f8, f8")
def _train(
    vectors: Arrays,
    labels: np.ndarray,
    rivals: np.ndarray,
    order: np.ndarray,
    nodes: int,
    cost: float,
    prune: float,
) -> Arrays:
    ends, all_terms, all_values = vectors
    tables: list[Any] = [np.zeros(1, _SLOT) for _ in range(nodes)]
    sizes = np.zeros(nodes, np.int64)
    for step, document in enumerate(order):
        entries = slice(ends[document], ends[document + 1])
        terms, values, label = all_terms[entries], all_values[entries], labels[document]
        rival, rival_score = -1, -np.inf
        for node in rivals[document % len(rivals)]:
            if node >= 0 and node != label:
                score = _dot(tables[node], terms, values)
                if score > rival_score:
                    rival, rival_score = node, score
        loss = 1 - _dot(tables[label], terms, values) + (rival_score if rival >= 0 else 0)
        if loss <= 0:
            continue
        square = 0.0
        for value in values:
            square += value * value
        size = loss / (2 * square + 0.5 / cost)
        for node, change in ((np.int64(label), size), (np.int64(rival), -size)):
            if node < 0:
                continue
            if sizes[node] + len(terms) >= _MAX_LOAD * len(tables[node]):
                tables[node], sizes[node] = _regrown(tables[node], len(terms), prune)
            table = tables[node]
            for entry in range(len(terms)):
                slot = table[_find(table, np.uint64(terms[entry] + 1))]
                sizes[node] += slot.key == 0
                slot.key = terms[entry] + 1
                slot.weight += change * values[entry]
                slot.lag += change * values[entry] * step / len(order)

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
