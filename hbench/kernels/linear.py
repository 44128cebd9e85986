"""Sparse linear models, scored only for the pairs of document and node that matter."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from hbench.kernels.compiled import (
    CHUNKS,
    CSR,
    Arrays,
    arrays,
    floats,
    in_chunks,
    integers,
    kernel,
    require_width,
    scratch,
)
from hbench.stored import Dense, Floats, Sparse, storable

_PAIRS_PER_CHUNK = 256


@storable("linear")
@dataclass(frozen=True)
class Linear:
    """A row of weights for each node, and a bias for each or one for all."""

    weights: Sparse | Dense
    bias: Floats | float = 0.0

    def check_state(self, nodes: int) -> None:
        if np.size(self.bias) not in (1, self.weights.shape[0]):
            raise ValueError("each row of weights needs a bias")

    def scores(
        self, vectors: csr_matrix, nodes: np.ndarray, documents: np.ndarray | None = None
    ) -> np.ndarray:
        """A score in the place of each of `nodes`; 0 for node -1.

        `nodes` has a row for each document, unless `documents` says which each belongs to.
        """
        (count, width), asked = self.weights.shape, integers(nodes).ravel()
        require_width(vectors, width)
        if documents is None:
            documents = np.arange(len(nodes), dtype=np.int32).repeat(nodes.shape[1])
        documents, bias = integers(documents), floats(np.asarray(self.bias)).ravel()
        if len(bias) not in (1, count):
            raise ValueError("each row of weights needs a bias")
        if len(documents) != len(asked):
            raise ValueError("each node needs a document that is in `vectors`")
        runs = _runs_by_node(asked, count, documents, vectors.shape[0])
        scores = np.zeros(len(asked), np.float32)
        inputs = arrays(self.weights), bias, arrays(vectors), asked, documents, *runs, scores
        most = min(CHUNKS, len(asked) // _PAIRS_PER_CHUNK)
        in_chunks(lambda *chunk: _score(*inputs, scratch(width), *chunk), runs[1], most=most)
        return scores.reshape(nodes.shape)


@kernel("i4[::1], i8, i4[::1], i8")
def _runs_by_node(
    nodes: np.ndarray, count: int, documents: np.ndarray, rows: int
) -> tuple[np.ndarray, np.ndarray]:
    """The places of the nodes other than -1, in order of node, and where each node's run ends.

    A radix sort with about as many buckets as places, so that few take no time for each node.
    """
    order, spare, size = np.empty(len(nodes), np.uint32), np.empty(len(nodes), np.uint32), 0
    for place in range(len(nodes)):
        if not -1 <= nodes[place] < count:
            raise ValueError("node ids must be -1 or have a row of weights")
        if nodes[place] >= 0:
            if not 0 <= documents[place] < rows:
                raise ValueError("each node needs a document that is in `vectors`")
            order[size] = place
            size += 1
    bits, shift = 6, 0
    while 1 << bits < min(4 * size, count):
        bits += 1
    mask = (1 << bits) - 1
    while 1 << shift < count:
        starts = np.zeros(mask + 2, np.int64)
        for at in range(size):
            starts[(nodes[order[at]] >> shift & mask) + 1] += 1
        for bucket in range(mask):
            starts[bucket + 1] += starts[bucket]
        for at in range(size):
            bucket = nodes[order[at]] >> shift & mask
            spare[starts[bucket]] = order[at]
            starts[bucket] += 1
        order, spare, shift = spare, order, shift + bits
    ends, runs = np.zeros(min(size, count) + 1, np.int64), 0
    for at in range(size):
        runs += at == 0 or nodes[order[at]] != nodes[order[at - 1]]
        ends[runs] = at + 1
    return order, ends[: runs + 1]


@kernel(f"{CSR}, f4[::1], {CSR}, i4[::1], i4[::1], u4[::1], i8[::1], f4[::1], f4[::1], i8, i8")
def _score(
    model: Arrays,
    bias: np.ndarray,
    vectors: Arrays,
    nodes: np.ndarray,
    documents: np.ndarray,
    places: np.ndarray,
    run_ends: np.ndarray,
    scores: np.ndarray,
    dense: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Node by node, so that each row of weights is spread into a dense array just once."""
    weight_ends, weight_terms, weights = model
    ends, terms, values = vectors
    for run in range(start, stop):
        node = nodes[places[run_ends[run]]]
        for entry in range(weight_ends[node], weight_ends[node + 1]):
            dense[weight_terms[entry]] = weights[entry]
        previous, score = -1, np.float32(0)
        for place in places[run_ends[run] : run_ends[run + 1]]:
            document = documents[place]
            if document != previous:  # Siblings ask for their parent's score again.
                previous, score = document, bias[node if len(bias) > 1 else 0]
                for entry in range(ends[document], ends[document + 1]):
                    score += dense[terms[entry]] * values[entry]
            scores[place] = score
        for entry in range(weight_ends[node], weight_ends[node + 1]):
            dense[weight_terms[entry]] = 0
