"""Binary SVMs with the kernel ((gamma x.z + 1) / (gamma + 1))^2, each on its own documents.

The divisor makes a unit vector's kernel with itself 1, so C means the same as in a linear SVM.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from hbench.contract import Progress, no_progress
from hbench.kernels.compiled import (
    CSR,
    Arrays,
    arrays,
    helper,
    in_chunks,
    kernel,
    require_positive,
    require_width,
)
from hbench.kernels.groups import membership
from hbench.stored import Dense, Sparse, storable

_TOLERANCE = 1e-3
# For each term, where its postings start and stop; then the postings' places and values.
_Postings = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


@storable("quadratic")
@dataclass(frozen=True)
class Quadratic:
    support: Sparse | Dense
    duals: Sparse
    """Shape (nodes, support vectors), signed."""
    gamma: float
    bias: float

    def __post_init__(self) -> None:
        require_positive(gamma=self.gamma)
        if self.duals.shape[1] != self.support.shape[0]:
            raise ValueError("the duals need a column for each support vector")

    def scores(self, vectors: csr_matrix, nodes: np.ndarray) -> np.ndarray:
        """A score in the place of each of `nodes`, which has a row for each document."""
        require_width(vectors, self.support.shape[1])
        require_width(nodes.T, vectors.shape[0])
        pairs = membership(nodes.ravel(), self.duals.shape[0])
        scores = np.zeros(nodes.size, np.float32)
        model = arrays(self.support), vectors.shape[1], arrays(self.duals), self.gamma
        inputs = arrays(vectors), arrays(pairs), nodes.shape[1]
        in_chunks(lambda *chunk: _score(*model, *inputs, scores, *chunk), pairs.indptr)
        return scores.reshape(nodes.shape) + np.float32(self.bias)


def train_quadratic_svms(
    vectors: csr_matrix,
    positives: csr_matrix,
    rivals: csr_matrix,
    *,
    gamma: float = 1.0,
    C: float = 1.0,
    bias: float = 0.0,
    epochs: int = 10,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Quadratic:
    """As `train_svms`: coordinate descent on the squared hinge loss, with a fixed `bias`."""
    require_positive(gamma=gamma, C=C, epochs=epochs)
    require_width(positives, vectors.shape[0])
    signs = (2 * positives - positives.maximum(rivals)).tocsr()
    # Documents are visited in one shuffled order. Files are often sorted by label.
    order = np.random.default_rng(seed).permutation(vectors.shape[0])
    shuffled = signs[:, order].sorted_indices()
    duals = csr_matrix(
        (shuffled.data, order[shuffled.indices], shuffled.indptr), signs.shape, np.float32
    )
    inputs = arrays(vectors), vectors.shape[1], arrays(duals), gamma, 0.5 / C, bias, epochs
    work = np.concatenate([[0], np.cumsum(np.diff(duals.indptr).astype(float) ** 2)])
    in_chunks(lambda *chunk: _train(*inputs, *chunk), work, progress)
    duals.eliminate_zeros()
    return Quadratic(vectors, duals, gamma, bias)


@helper
def _invert(
    vectors: Arrays, members: np.ndarray, starts: np.ndarray, stops: np.ndarray
) -> _Postings:
    """Index a few documents by term, in time that does not depend on the vocabulary's size."""
    ends, terms, values = vectors
    total = 0
    for member in members:
        total += ends[member + 1] - ends[member]
        for term in terms[ends[member] : ends[member + 1]]:
            starts[term] -= 1  # Negative while it is a count, until the term is given its room.
    places, weights, taken = np.empty(total, np.uint32), np.empty(total, np.float32), 0
    for place, member in enumerate(members):
        for entry in range(ends[member], ends[member + 1]):
            term = terms[entry]
            if starts[term] < 0:
                taken, starts[term], stops[term] = taken - starts[term], taken, taken
            places[stops[term]], weights[stops[term]] = place, values[entry]
            stops[term] += 1
    return starts, stops, places, weights


@helper
def _forget(vectors: Arrays, members: np.ndarray, postings: _Postings) -> None:
    ends, terms, _ = vectors
    for member in members:
        for term in terms[ends[member] : ends[member + 1]]:
            postings[0][term] = postings[1][term] = 0


@helper
def _kernel_row(
    vectors: Arrays, document: int, postings: _Postings, gamma: float, row: np.ndarray
) -> None:
    ends, terms, values = vectors
    starts, stops, places, weights = postings
    row[:] = 0
    for entry in range(ends[document], ends[document + 1]):
        term, value = terms[entry], values[entry]
        for posting in range(np.uint64(starts[term]), np.uint64(stops[term])):
            row[places[posting]] += value * weights[posting]
    slope, floor = np.float32(gamma / (gamma + 1)), np.float32(1 / (gamma + 1))
    for place in range(len(row)):
        row[place] = (slope * row[place] + floor) ** 2


@kernel(f"{CSR}, i8, {CSR}, f8, f8, f8, i8, i8, i8")
def _train(
    vectors: Arrays,
    width: int,
    problems: Arrays,
    gamma: float,
    ridge: float,
    bias: float,
    epochs: int,
    start: int,
    stop: int,
) -> None:
    """`problems` comes with each document's sign, and leaves with its signed dual."""
    starts, stops = np.zeros(width, np.int32), np.zeros(width, np.int32)
    for node in range(start, stop):
        entries = slice(problems[0][node], problems[0][node + 1])
        members, duals = problems[1][entries], problems[2][entries]
        signs, row = duals.copy(), np.empty(len(members), np.float32)
        scores = np.full(len(members), bias, np.float32)
        duals[:] = 0
        postings = _invert(vectors, members, starts, stops)
        for _ in range(epochs):
            settled = True
            for place, sign in enumerate(signs):
                dual = sign * duals[place]
                gradient = sign * scores[place] - 1 + ridge * dual
                if gradient < -_TOLERANCE or (dual > 0 and gradient > _TOLERANCE):
                    _kernel_row(vectors, members[place], postings, gamma, row)
                    duals[place] = sign * max(0.0, dual - gradient / (row[place] + ridge))
                    step, settled = duals[place] - sign * dual, False
                    for other in range(len(row)):
                        scores[other] += step * row[other]
            if settled:
                break
        _forget(vectors, members, postings)


@kernel(f"{CSR}, i8, {CSR}, f8, {CSR}, {CSR}, i8, f4[::1], i8, i8")
def _score(
    support: Arrays,
    width: int,
    model: Arrays,
    gamma: float,
    vectors: Arrays,
    pairs: Arrays,
    per_document: int,
    scores: np.ndarray,
    start: int,
    stop: int,
) -> None:
    starts, stops = np.zeros(width, np.int32), np.zeros(width, np.int32)
    for node in range(start, stop):
        if pairs[0][node] == pairs[0][node + 1]:
            continue
        entries = slice(model[0][node], model[0][node + 1])
        members, duals = model[1][entries], model[2][entries]
        postings, row = _invert(support, members, starts, stops), np.empty(len(duals), np.float32)
        for place in pairs[1][pairs[0][node] : pairs[0][node + 1]]:
            _kernel_row(vectors, place // per_document, postings, gamma, row)
            score = 0.0
            for member in range(len(row)):
                score += duals[member] * row[member]
            scores[place] = score
        _forget(support, members, postings)
