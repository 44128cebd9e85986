"""OOZ, an online learner that bounds how many classes each term links to."""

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
    unsigned,
)


def train_ooz(
    vectors: csr_matrix,
    labels: np.ndarray,
    order: np.ndarray,
    *,
    margin: float,
    rate: float,
    penalty: float,
    links: int,
    prune: float,
) -> csr_matrix:
    """Weights of shape (terms, nodes). A term's are positive, sum to at most 1 and number `links`.

    When the true class does not lead by `margin`, the step is half the hinge loss and at most
    `rate`. The offenders are the classes inside the margin and within a step of the best wrong one.
    Each term moves the step times its value to the true class: the share `penalty` from the
    offenders, and the rest from its unassigned mass, with either making up what the other lacks.
    It then drops its weights up to `prune`, and its lightest if it has too many.

    Each step needs the one before it, so this runs on one thread.
    """
    require_positive(margin=margin, rate=rate, links=links)
    if not order.max() < len(labels) == vectors.shape[0]:
        raise ValueError("each document needs a label")
    nodes, terms = labels.max() + 1, vectors.shape[1]
    shape = terms, min(links, nodes) + 1  # One spare, for the new link before the lightest goes.
    table = np.zeros(terms, np.int32), np.zeros(shape, np.int32), np.zeros(shape, np.float32)
    inputs = arrays(vectors), integers(labels), unsigned(order)
    _train(*inputs, *table, nodes, margin, rate, penalty, max(prune, 0))
    sizes, classes, weights = table
    used = np.arange(shape[1]) < sizes[:, None]
    ends = np.concatenate([[0], np.cumsum(sizes)])
    return csr_matrix((weights[used], classes[used], ends), shape=(terms, nodes))


@helper
def _move(
    classes: np.ndarray,
    weights: np.ndarray,
    size: int,
    scores: np.ndarray,
    bar: float,
    label: int,
    allowance: float,
    penalty: float,
    prune: float,
) -> int:
    """Update one term's links and return their number. Those that score above `bar` offend."""
    free, offending, own = 1.0, 0.0, 0.0
    for link in range(size):
        free -= weights[link]
        offending += weights[link] * (scores[classes[link]] > bar)
    taken = min(max(allowance * penalty, allowance - free), offending)
    kept = 0
    for link in range(size):
        node, weight = classes[link], float(weights[link])
        if scores[node] > bar:
            weight *= 1 - taken / offending
        if node == label:
            own = weight
        elif weight > prune:
            classes[kept], weights[kept] = node, weight
            kept += 1
    own += taken + min(allowance - taken, max(free, 0.0))
    if own > prune:
        classes[kept], weights[kept] = label, own
        kept += 1
    if kept == len(classes):
        kept, lightest = kept - 1, np.argmin(weights)
        classes[lightest], weights[lightest] = classes[kept], weights[kept]
    return kept


@kernel(f"{CSR}, i4[::1], u4[::1], i4[::1], i4[:, ::1], f4[:, ::1], i8, f8, f8, f8, f8")
def _train(
    vectors: Arrays,
    labels: np.ndarray,
    order: np.ndarray,
    sizes: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    nodes: int,
    margin: float,
    rate: float,
    penalty: float,
    prune: float,
) -> None:
    ends, terms, values = vectors
    scores = np.zeros(nodes, np.float32)
    for document in order:
        label = labels[document]
        scores[:] = 0
        rival = np.float32(0)
        for entry in range(ends[document], ends[document + 1]):
            term = terms[entry]
            for link in range(sizes[term]):
                node = classes[term, link]
                scores[node] += values[entry] * weights[term, link]
                rival = max(rival, scores[node] * np.float32(node != label))
        bar = scores[label] - margin
        if rival <= bar:
            continue
        scores[label] = -np.inf
        step = min((rival - bar) / 2, rate)
        bar = max(bar, rival - step)
        for entry in range(ends[document], ends[document + 1]):
            term, share = terms[entry], step * values[entry]
            sizes[term] = _move(
                classes[term], weights[term], sizes[term], scores, bar, label, share, penalty, prune
            )
