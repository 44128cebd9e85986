"""Sparse linear models, scored only for the pairs of document and node that matter."""

from dataclasses import dataclass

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
)
from hbench.kernels.groups import membership
from hbench.stored import Dense, Floats, Sparse, storable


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
        require_width(vectors, self.weights.shape[1])
        if documents is None:
            documents = np.repeat(np.arange(len(nodes), dtype=np.int32), nodes.shape[1])
        if len(documents) != nodes.size or documents.max(initial=-1) >= vectors.shape[0]:
            raise ValueError("each node needs a document that is in `vectors`")
        pairs = membership(nodes.ravel(), self.weights.shape[0])
        bias = np.full(self.weights.shape[0], self.bias, np.float32)
        scores = np.zeros(nodes.size, np.float32)
        model = arrays(self.weights), bias, vectors.shape[1]
        inputs = arrays(vectors), arrays(pairs), integers(documents)
        in_chunks(lambda *chunk: _score(*model, *inputs, scores, *chunk), pairs.indptr)
        return scores.reshape(nodes.shape)


@kernel(f"{CSR}, f4[::1], i8, {CSR}, {CSR}, i4[::1], f4[::1], i8, i8")
def _score(
    model: Arrays,
    bias: np.ndarray,
    width: int,
    vectors: Arrays,
    pairs: Arrays,
    documents: np.ndarray,
    scores: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Node by node, so that each row of weights is spread into a dense array just once."""
    weight_ends, weight_terms, weights = model
    ends, terms, values = vectors
    pair_ends, places, _ = pairs
    dense = np.zeros(width, np.float32)
    for node in range(start, stop):
        if pair_ends[node] == pair_ends[node + 1]:
            continue
        for entry in range(weight_ends[node], weight_ends[node + 1]):
            dense[weight_terms[entry]] = weights[entry]
        previous, score = -1, np.float32(0)
        for place in places[pair_ends[node] : pair_ends[node + 1]]:
            document = documents[place]
            if document != previous:  # Siblings ask for their parent's score again.
                previous, score = document, bias[node]
                for entry in range(ends[document], ends[document + 1]):
                    score += dense[terms[entry]] * values[entry]
            scores[place] = score
        for entry in range(weight_ends[node], weight_ends[node + 1]):
            dense[weight_terms[entry]] = 0
