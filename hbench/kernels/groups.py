"""Gathering documents by class, and summing them."""

import numpy as np
from scipy.sparse import csr_matrix

from hbench.kernels.compiled import (
    CSR,
    Arrays,
    arrays,
    in_chunks,
    integers,
    kernel,
    require_width,
    stack_rows,
)
from hbench.kernels.prefetch import LINE, prefetch
from hbench.matrices import matrix_of
from hbench.taxonomy import Taxonomy


def membership(nodes: np.ndarray, count: int) -> csr_matrix:
    """A (count, documents) matrix of ones, from one node or a row of them for each document.

    Node -1 and a node's repeats within a row are passed over.
    """
    nodes = integers(nodes[:, None] if nodes.ndim == 1 else nodes)
    if nodes.min(initial=-1) < -1 or nodes.max(initial=-1) >= count:
        raise ValueError(f"node ids must be from -1 to {count - 1}")
    ends, documents = _documents_by_node(nodes, count)
    documents, ends = documents[ends[1] :], ends[1:] - ends[1]
    return matrix_of(np.ones(len(documents), np.float32), documents, ends, len(nodes))


def groups_above(tree: Taxonomy, deepest: int | None = None) -> np.ndarray:
    """Each node's parent, or its ancestor at depth `deepest`. A top category is its own group.

    A final -1 maps padding to padding.
    """
    groups = tree.ancestor(np.arange(len(tree)), np.clip(tree.depths - 1, 1, deepest))
    return np.append(groups, -1).astype(np.int32)


def sum_rows(
    members: csr_matrix, vectors: csr_matrix, power: float = 1, scaling: float = 0
) -> csr_matrix:
    """`members @ vectors`, for values that are not negative.

    Each entry is then raised to `power`, and each row divided by its length raised to `scaling`:
    `scaling=1` gives centroids of unit length.
    """
    require_width(members, vectors.shape[0])
    groups, rows, width = arrays(members), arrays(vectors), vectors.shape[1]
    chunks = in_chunks(
        lambda *chunk: _sum_rows(groups, rows, width, power, scaling, *chunk), members.indptr
    )
    return stack_rows(chunks, width)


@kernel("i4[:, ::1], i8")
def _documents_by_node(nodes: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    # Shifted by one, so that node -1 has a slot and the loops need no test for it.
    ends, filled = np.zeros(count + 2, np.int64), np.zeros(count + 1, np.int64)
    latest = np.zeros(count + 1, np.int32)
    for document in range(len(nodes)):
        for node in nodes[document]:
            ends[node + 2] += latest[node + 1] != document + 1
            latest[node + 1] = document + 1
    for node in range(count + 1):
        ends[node + 1] += ends[node]
        filled[node], latest[node] = ends[node], -1
    documents = np.empty(ends[-1], np.int32)
    for document in range(len(nodes)):
        for node in nodes[document]:
            filled[node + 1] += latest[node + 1] != document
            latest[node + 1] = document
            documents[filled[node + 1] - 1] = document
    return ends, documents


@kernel(f"{CSR}, {CSR}, i8, f4, f4, i8, i8")
def _sum_rows(
    groups: Arrays, rows: Arrays, width: int, power: float, scaling: float, start: int, stop: int
) -> Arrays:
    group_ends, members, shares = groups
    ends, terms, values = rows
    room = 1
    for group in range(start, stop):
        entries = 0
        for member in members[group_ends[group] : group_ends[group + 1]]:
            entries += ends[member + 1] - ends[member]
        room += min(entries, width)
    lengths = np.empty(stop - start, np.int64)
    columns, sums = np.empty(room, np.uint32), np.empty(room, np.float32)
    total, filled = np.zeros(width, np.float32), 0
    for group in range(start, stop):
        first = filled
        for slot in range(group_ends[group], group_ends[group + 1]):
            soon = ends[members[min(slot + 3, len(members) - 1)]]
            for line in range(4):
                prefetch(terms, soon + line * LINE)
                prefetch(values, soon + line * LINE)
            member, share = members[slot], shares[slot]
            for entry in range(ends[member], ends[member + 1]):
                term, value = terms[entry], share * values[entry]
                columns[filled] = term
                filled += (total[term] == 0) & (value > 0)
                total[term] += abs(value)
        square = 0.0
        for entry in range(first, filled):
            value, total[columns[entry]] = total[columns[entry]], 0
            sums[entry] = value if power == 1 else np.sqrt(value) if power == 0.5 else value**power
            square += sums[entry] * sums[entry]
        scale = np.float32(square ** (-scaling / 2))
        for entry in range(first, filled):
            sums[entry] *= scale
        lengths[group - start] = filled - first
    return lengths, columns, sums
