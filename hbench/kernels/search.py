"""Picking the best few: of given scores, or of all vectors through an inverted index."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_matrix

from hbench.contract import Ranking
from hbench.kernels.columns import transposed
from hbench.kernels.compiled import (
    CSR,
    Arrays,
    arrays,
    floats,
    helper,
    in_chunks,
    integers,
    kernel,
    require_positive,
    require_width,
    scratch,
    stack_rows,
    unsigned,
)
from hbench.kernels.prefetch import LINE, prefetch
from hbench.stored import Dense, Sparse, storable

_PRODUCTS_PER_STEP = 4_000_000
_BIN_SHIFT, _BINS = 20, 1 << 12
_TINY = np.finfo(np.float32).tiny  # Keeps a touched total from reading as untouched.


@storable("index")
@dataclass(frozen=True)
class Index:
    """For each term, the vectors that hold it. Their values and the queries' must be positive."""

    postings: Sparse
    effort: float

    def __post_init__(self) -> None:
        require_positive(effort=self.effort)

    def __len__(self) -> int:
        """How many vectors it holds."""
        return int(self.postings.shape[1])

    @classmethod
    def of(cls, vectors: csr_matrix, effort: int | None = None) -> Self:
        """Exact, or such that a query of unit length reads about `effort` postings.

        A term's share of them is its squared weight in the query, and it reads its heaviest.
        """
        require_positive(effort=effort)
        postings = transposed(vectors)
        if effort is None:
            return cls(postings, np.inf)
        rows, depth = arrays(postings), effort // 4 + 1
        chunks = in_chunks(lambda *chunk: _heaviest(rows, depth, *chunk), postings.indptr)
        return cls(stack_rows(chunks, vectors.shape[0]), effort)

    def search(self, queries: csr_matrix, k: int) -> Ranking:
        """The `k` vectors with the largest dot products, of those that share a term."""
        require_width(queries, self.postings.shape[0])
        size = len(self)
        found = _blank(queries.shape[0], min(k, size))
        inputs = arrays(queries), arrays(self.postings), self.effort
        in_chunks(lambda *chunk: _search(*inputs, scratch(size), *found, *chunk), queries.indptr)
        return found


@storable("dense-index")
@dataclass(frozen=True)
class DenseIndex:
    """An exact search of embeddings."""

    vectors: Dense

    def __len__(self) -> int:
        return len(self.vectors)

    def search(self, queries: np.ndarray, k: int) -> Ranking:
        """The `k` vectors with the largest dot products."""
        found = _blank(len(queries), min(k, len(self.vectors)))
        size = max(1, min(len(queries), _PRODUCTS_PER_STEP // len(self.vectors)))
        ids = np.tile(np.arange(len(self.vectors), dtype=np.int32), (size, 1))
        for start in range(0, len(queries), size):
            products = queries[start : start + size] @ self.vectors.T
            top = best(ids[: len(products)], products, found.nodes.shape[1])
            found.nodes[start : start + size], found.scores[start : start + size] = top
        return found


def best(nodes: np.ndarray, scores: np.ndarray, k: int, ends: np.ndarray | None = None) -> Ranking:
    """Each document's `k` best nodes. Ties keep their order, and node -1 is passed over.

    A document's nodes are a row, or with `ends` a stretch of flat arrays as in a CSR matrix.
    """
    if ends is None:
        ends = np.arange(len(nodes) + 1) * nodes.shape[1]
    if not nodes.size == scores.size == ends[-1]:
        raise ValueError("each node needs one score")
    found = _blank(len(ends) - 1, k)
    _best(unsigned(ends), integers(nodes).ravel(), floats(scores).ravel(), *found)
    return found


def _blank(documents: int, k: int) -> Ranking:
    require_positive(k=k)
    shape = documents, k
    return Ranking(np.full(shape, -1, np.int32), np.full(shape, -np.inf, np.float32))


@helper
def _insert(nodes: np.ndarray, scores: np.ndarray, node: int, score: float) -> float:
    """Put a node that beats the last into a sorted row; returns the new last score."""
    place = len(nodes) - 1
    while place > 0 and scores[place - 1] < score:
        nodes[place], scores[place] = nodes[place - 1], scores[place - 1]
        place -= 1
    nodes[place], scores[place] = node, score
    return scores[-1]


@helper
def _floor(bits: np.ndarray, k: int, counts: np.ndarray) -> int:
    """The bits of a number a little below the `k` largest, so that few need sorting.

    Positive floats order as their bits do, so it counts the leading ones. `counts` stays zero.
    """
    if len(bits) <= k:
        return 0
    lowest, highest = _BINS, 0
    for place in range(len(bits)):
        leading: Any = np.int64(bits[place]) >> _BIN_SHIFT
        lowest, highest = min(lowest, leading), max(highest, leading)
        counts[np.uint32(leading)] += 1
    floor, above = highest + 1, 0
    while above < k:
        floor -= 1
        above += counts[floor]
    for leading in range(lowest, highest + 1):
        counts[leading] = 0
    return floor << _BIN_SHIFT


@kernel("u4[::1], i4[::1], f4[::1], i4[:, ::1], f4[:, ::1]")
def _best(
    ends: np.ndarray, nodes: np.ndarray, scores: np.ndarray, top: np.ndarray, top_scores: np.ndarray
) -> None:
    for document in range(len(top)):
        row, row_scores, least = top[document], top_scores[document], -np.inf
        for entry in range(ends[document], ends[document + 1]):
            if scores[entry] > least and nodes[entry] >= 0:
                least = _insert(row, row_scores, nodes[entry], scores[entry])


@kernel(f"{CSR}, i8, i8, i8")
def _heaviest(rows: Arrays, depth: int, start: int, stop: int) -> Arrays:
    """Each row's `depth` largest values, largest first."""
    ends, columns, values = rows
    lengths = np.zeros(stop - start, np.int64)
    room = ends[stop] - ends[start]
    kept_columns, kept_values = np.empty(room, np.int32), np.empty(room, np.float32)
    bits, counts = values.view(np.uint32), np.zeros(_BINS, np.int32)
    filled = 0
    for row in range(start, stop):
        floor, size = _floor(bits[ends[row] : ends[row + 1]], depth, counts), 0
        for entry in range(ends[row], ends[row + 1]):
            if bits[entry] < floor:
                continue
            if size < depth:
                size += 1
            elif values[entry] <= kept_values[filled + size - 1]:
                continue
            kept = slice(filled, filled + size)
            _insert(kept_columns[kept], kept_values[kept], columns[entry], values[entry])
        lengths[row - start] = size
        filled += size
    return lengths, kept_columns, kept_values


@kernel(f"{CSR}, {CSR}, f8, f4[::1], i4[:, ::1], f4[:, ::1], i8, i8")
def _search(
    queries: Arrays,
    postings: Arrays,
    effort: float,
    totals: np.ndarray,
    top: np.ndarray,
    top_scores: np.ndarray,
    start: int,
    stop: int,
) -> None:
    ends, terms, weights = queries
    posting_ends, holders, values = postings
    touched = np.empty(len(totals) + 1, np.uint32)
    sums, counts = np.empty(len(totals), np.float32), np.zeros(_BINS, np.int32)
    bits = sums.view(np.uint32)
    for query in range(start, stop):
        for entry in range(ends[query], ends[query + 1]):
            for line in range(2):
                prefetch(holders, posting_ends[terms[entry]] + line * LINE)
                prefetch(values, posting_ends[terms[entry]] + line * LINE)
        count = np.uint64(0)
        for entry in range(ends[query], ends[query + 1]):
            term, weight = terms[entry], weights[entry]
            if not weight > 0:  # NaN too, whose share would be any number.
                continue
            first = posting_ends[term]
            share = np.uint32(min(posting_ends[term + 1] - first, effort * weight * weight + 1))
            for posting in range(first, first + share):
                holder = holders[posting]
                # Without a branch: which holders are new cannot be predicted.
                touched[count] = holder
                count += np.uint64(totals[holder] == 0)
                totals[holder] += max(weight * values[posting], _TINY)
        for place in range(count):
            sums[place], totals[touched[place]] = totals[touched[place]], 0
        floor, kept = _floor(bits[:count], top.shape[1], counts), np.uint64(0)
        for place in range(count):
            held = bits[place]
            touched[kept], bits[kept] = touched[place], held
            kept += np.uint64(held >= floor)
        row, row_scores, least = top[query], top_scores[query], -np.inf
        for place in range(kept):
            if sums[place] > least:
                least = _insert(row, row_scores, touched[place], sums[place])
