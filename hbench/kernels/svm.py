"""Many binary SVMs at once, each on its own subset of the documents.

The solver is dual coordinate descent on the squared hinge loss (Hsieh et al., ICML 2008).
"""

import numpy as np
from scipy.sparse import csr_matrix

from hbench.contract import Progress, no_progress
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
    stack_rows,
)
from hbench.kernels.linear import Linear
from hbench.kernels.prefetch import LINE, prefetch

_POSITIVES_FIRST = 8
_SAFE_MARGIN = 0.5
_TOLERANCE = 1e-3
_AHEAD, _LINES_AHEAD = 3, 5


def train_svms(
    vectors: csr_matrix,
    positives: csr_matrix,
    rivals: csr_matrix | None = None,
    rivals_of: np.ndarray | None = None,
    *,
    C: float = 1.0,
    balance: float = 0.0,
    bias: float = 0.0,
    bias_freedom: float = 1.0,
    epochs: int = 10,
    prune: float = 0.0,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Linear:
    """An SVM for each row of `positives`, a (nodes, documents) membership matrix.

    A node's negatives are the other documents in its row of `rivals`, or in row `rivals_of[node]`;
    without `rivals`, all the other documents. Positives cost `C * (documents / positives) **
    balance`. The bias starts at `bias` and is learned as the weight of a constant feature of size
    `bias_freedom`. Weights no larger than `prune` are dropped.
    """
    require_positive(C=C, epochs=epochs)
    nodes, documents = positives.shape
    if rivals is None:
        rivals, rivals_of = csr_matrix(np.ones((1, documents))), np.zeros(nodes)
    rivals_of = integers(np.arange(nodes) if rivals_of is None else rivals_of)
    require_width(positives, vectors.shape[0])
    require_width(rivals, vectors.shape[0])
    work = np.diff(rivals.indptr)[rivals_of] * (np.diff(positives.indptr) > 0)
    biases = np.full(nodes, bias, np.float32)
    data = arrays(vectors), floats(_squared_lengths(arrays(vectors))), vectors.shape[1]
    problems = arrays(positives), arrays(rivals), rivals_of
    settings = C, balance, bias_freedom**2, epochs, max(prune, 0), seed
    chunks = in_chunks(
        lambda *chunk: _train(*data, *problems, *settings, biases, *chunk),
        np.concatenate([[0], np.cumsum(work)]),
        progress,
    )
    return Linear(stack_rows(chunks, vectors.shape[1]), biases)


@kernel(CSR)
def _squared_lengths(vectors: Arrays) -> np.ndarray:
    ends, _, values = vectors
    squares = np.zeros(len(ends) - 1, np.float32)
    for row in range(len(squares)):
        square = np.float32(0)
        for entry in range(ends[row], ends[row + 1]):
            square += values[entry] * values[entry]
        squares[row] = square
    return squares


@helper
def _shuffle(items: np.ndarray, state: np.uint64) -> np.uint64:
    """Driven by the caller's state, which makes the order the same on any thread."""
    for last in range(1, len(items)):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        other = ((state >> np.uint64(32)) * np.uint64(last + 1)) >> np.uint64(32)
        items[last], items[other] = items[other], items[last]
    return state


@helper
def _descend(
    vectors: Arrays,
    squares: np.ndarray,
    order: np.ndarray,
    signs: np.ndarray,
    duals: np.ndarray,
    moved: np.ndarray,
    weights: np.ndarray,
    bias: float,
    freedom: float,
    positive_ridge: float,
    negative_ridge: float,
) -> tuple[float, float, int]:
    """One epoch. Returns the bias, the worst violation and how many documents are still active.

    Documents that are safely beyond the margin move to the end of `order`.
    """
    ends, terms, values = vectors
    worst, active, last = 0.0, 0, len(order) - 1
    for place in range(len(order)):
        # Documents come in random order, so most of the time would go in waiting for memory.
        later, soon = order[min(place + 2 * _AHEAD, last)], order[min(place + _AHEAD, last)]
        prefetch(ends, later)
        prefetch(signs, later)
        prefetch(duals, later)
        prefetch(squares, later)
        for line in range(_LINES_AHEAD):
            prefetch(terms, ends[soon] + line * LINE)
            prefetch(values, ends[soon] + line * LINE)
        document = order[place]
        sign, dual = signs[document], duals[document]
        score = np.float32(0)
        for entry in range(ends[document], ends[document + 1]):
            score += weights[terms[entry]] * values[entry]
        ridge = positive_ridge if sign > 0 else negative_ridge
        gradient = sign * (score + bias) - 1 + ridge * dual
        if dual > 0 or gradient < _SAFE_MARGIN:
            order[place], order[active] = order[active], document
            active += 1
        if dual > 0 or gradient < 0:
            worst, moved[document] = max(worst, abs(gradient)), True
            duals[document] = max(0.0, dual - gradient / (squares[document] + freedom + ridge))
            step = np.float32(sign * (duals[document] - dual))
            bias += float(step) * freedom
            for entry in range(ends[document], ends[document + 1]):
                weights[terms[entry]] += step * values[entry]
    return bias, worst, active


@kernel(f"{CSR}, f4[::1], i8, {CSR}, {CSR}, i4[::1], f8, f8, f8, i8, f8, i8, f4[::1], i8, i8")
def _train(
    vectors: Arrays,
    squares: np.ndarray,
    width: int,
    positives: Arrays,
    rivals: Arrays,
    rivals_of: np.ndarray,
    cost: float,
    balance: float,
    freedom: float,
    epochs: int,
    prune: float,
    seed: int,
    biases: np.ndarray,
    start: int,
    stop: int,
) -> Arrays:
    ends, terms, _ = vectors
    weights, duals = np.zeros(width, np.float32), np.zeros(len(squares), np.float32)
    signs, order = np.full(len(squares), -1, np.int8), np.empty(len(squares), np.uint32)
    moved = np.zeros(len(squares), np.int8)
    lengths, filled = np.zeros(stop - start, np.int64), 0
    kept_terms, kept = np.empty(0, np.uint32), np.empty(0, np.float32)
    for node in range(start, stop):
        size = 0
        for document in positives[1][positives[0][node] : positives[0][node + 1]]:
            signs[document], order[size] = 1, document
            size += 1
        own = size
        if not own:
            continue
        for document in rivals[1][rivals[0][rivals_of[node]] : rivals[0][rivals_of[node] + 1]]:
            if signs[document] < 0:
                order[size] = document
                size += 1

        # A negative teaches nothing until some positives have raised the weights.
        state = _shuffle(order[:own], np.uint64(seed) * np.uint64(1_000_003) + np.uint64(node))
        settled, active, bias = min(own, _POSITIVES_FIRST), size, float(biases[node])
        ridges = 0.5 / (cost * (size / own) ** balance), 0.5 / cost
        for epoch in range(epochs):
            state = _shuffle(order[settled:active], state)
            whole = active == size
            bias, worst, active = _descend(
                vectors,
                squares,
                order[:active],
                signs,
                duals,
                moved,
                weights,
                bias,
                freedom,
                *ridges,
            )
            if worst < _TOLERANCE and whole:
                break
            # The first epoch's margins are too rough to drop anything by.
            if epoch == 0 or worst < _TOLERANCE or epoch == epochs - 2:
                active = size
            settled = 0
        biases[node] = bias

        if filled + width >= len(kept):
            room = 2 * filled + width + 1
            grown_terms, grown = np.empty(room, np.uint32), np.empty(room, np.float32)
            for entry in range(filled):
                grown_terms[entry], grown[entry] = kept_terms[entry], kept[entry]
            kept_terms, kept = grown_terms, grown
        first = filled
        for document in order[:size]:
            signs[document], duals[document] = -1, 0
            if not moved[document]:  # It has added nothing to the weights.
                continue
            moved[document] = False
            for entry in range(ends[document], ends[document + 1]):
                term = terms[entry]
                kept_terms[filled], kept[filled] = term, weights[term]
                filled += abs(weights[term]) > prune
                weights[term] = 0
        lengths[node - start] = filled - first
    return lengths, kept_terms, kept
