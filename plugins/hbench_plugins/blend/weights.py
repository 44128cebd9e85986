"""How much each feature counts."""

import numpy as np

# For each feature: its weight alone, beside a vectoriser's base models, and among those.
# benchmarks/blend_prior.py fits them to the validation splits of several data sets.
PRIOR = {
    "beam": (1.26, 0.93, 0.19),
    "route": (1.66, 1.46, 0.59),
    "svm": (1.18, 0.5, 0.38),
    "nearest": (0.43, 0.1, 0.66),
    "votes": (-0.57, -0.75, 0.75),
    "name": (-3.92, -4.2, 0.75),
    "parent's name": (-0.64, -0.58, 0.1),
    "name covered": (1.54, 1.95, 0.0),
    "size": (-0.26, -0.09, -0.09),
    "centroid": (1.2, 0.19, 1.87),
    "parent": (0.16, -0.07, 0.53),
    "grandparent": (0.28, 0.07, -0.76),
}
FOR_LONG_TEXTS = {"centroid": 5.0, "parent": 1.0, "grandparent": 0.5}
_VECTORISERS_CENTROID_IN_A_CODE_BOOK = 14.0
"""With no documents there is nothing to hold out, and meaning counts for more than wording."""


def prior_weights(representations: int, code_book_alone: bool = False) -> np.ndarray:
    table = np.array(list(PRIOR.values()), float).T
    if code_book_alone:
        table[2, list(PRIOR).index("centroid")] = _VECTORISERS_CENTROID_IN_A_CODE_BOOK
    return table[0] if representations == 1 else table[1:].ravel()


def learned_weights(
    features: np.ndarray,
    candidates: np.ndarray,
    truth: np.ndarray,
    prior: np.ndarray,
    pull: float,
    offsets: np.ndarray | None = None,
) -> np.ndarray:
    """A softmax over each document's `candidates`, with a ridge of `pull` towards the prior.

    `features` has shape (documents, candidates, features). `offsets` are scores to add to.
    """
    from scipy.optimize import minimize  # Slow to import, and predicting does not need it.

    right = candidates == truth[:, None]
    if not (proposed := right.any(axis=1)).any():
        return prior
    features, right, real = features[proposed], right[proposed], candidates[proposed] >= 0
    start = np.zeros(real.shape) if offsets is None else offsets[proposed]
    start = np.where(real, start - start[right][:, None], -np.inf)
    gaps = (features - features[right][:, None]) * real[:, :, None]
    flat = gaps.reshape(-1, len(prior)).astype(float)
    # In units of each feature's spread within a document, so that one ridge suits them all.
    shares = real / real.sum(axis=1, keepdims=True)
    means = np.einsum("dc,dcf->df", shares, gaps)
    spreads = np.sqrt(
        np.maximum((shares.ravel() @ flat**2 - (means**2).sum(axis=0)) / len(real), 1e-6)
    )

    def loss(shift: np.ndarray) -> tuple[float, np.ndarray]:
        logits = start + (flat @ (prior + shift / spreads)).reshape(real.shape)
        top = logits.max(axis=1, keepdims=True)
        odds = np.exp(logits - top)
        totals = odds.sum(axis=1, keepdims=True)
        gradient = (odds / totals).ravel() @ flat / spreads + pull * shift
        return (np.log(totals) + top).sum() + pull * shift @ shift / 2, gradient

    return np.asarray(
        prior
        + minimize(loss, np.zeros(len(prior)), jac=True, method="L-BFGS-B", tol=1e-6).x / spreads
    )
