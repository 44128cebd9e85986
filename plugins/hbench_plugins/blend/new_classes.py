"""Classes with only a title or a description, which the usual weights would seldom let win.

While the weights are learned, some other classes are hidden, to stand in for them.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

import hbench
from hbench import kernels
from hbench_plugins.blend.weights import learned_weights

_HIDDEN_SHARE = 0.1
_MOST_HIDDEN = 200
_ASKED_OF_EACH = 10
_PULL = 3.0
_LIKELIEST_RATIO = 0.15
_PRIOR_LABELS = 10


@hbench.storable("new-classes")
@dataclass(frozen=True)
class NewClasses:
    """What is added to a new class's score."""

    is_new: hbench.Flags
    """For each node, and then padding."""
    weights: hbench.Floats
    bias: float

    @classmethod
    def of(cls, new: np.ndarray, nodes: int, weights: np.ndarray, bias: float) -> Self:
        return cls(np.isin(np.arange(nodes + 1), new), weights, float(bias))

    def check_state(self, nodes: int) -> None:
        if len(self.is_new) != nodes + 1:
            raise ValueError("each node must be new or not")

    def extra_scores(self, candidates: np.ndarray, features: np.ndarray) -> np.ndarray:
        extra = np.einsum("dcf,f->dc", features, self.weights) + self.bias
        return np.asarray(extra * self.is_new[candidates])


def hidden_classes(task: hbench.Task) -> np.ndarray:
    """A tenth of the classes, from those that have a title or a description."""
    classes = kernels.commonest(task.labels)
    count = min(round(_HIDDEN_SHARE * len(classes)), _MOST_HIDDEN)
    if hbench.are_sets(task.labels):  # The loss of a common label would distort every set.
        classes = classes[len(classes) // 2 :]
    described = np.sort(classes[task.descriptions.counts.getnnz(axis=1)[classes] > 0])
    return np.random.default_rng(task.seed).permutation(described)[:count]


def documents_to_ask(labels: np.ndarray, hidden: np.ndarray, seed: int) -> np.ndarray:
    """A few of each hidden class's, so that no class decides the weights."""
    documents = np.random.default_rng(seed).permutation(np.flatnonzero(np.isin(labels, hidden)))
    asked = (documents[labels[documents] == node][:_ASKED_OF_EACH] for node in hidden)
    return np.concatenate([documents[:0], *asked])


def extra_weights(
    features: np.ndarray,
    candidates: np.ndarray,
    truth: np.ndarray,
    usual: np.ndarray,
    undocumented: np.ndarray,
) -> tuple[np.ndarray, float]:
    """The weights and the bias that those classes need, on top of the `usual` weights."""
    own = np.dstack([features, np.ones(candidates.shape, np.float32)])
    own *= np.isin(candidates, undocumented)[:, :, None]
    start, scores = np.zeros(len(usual) + 1), features @ usual
    found = learned_weights(own, candidates, truth, start, _PULL, offsets=scores)
    return found[:-1], found[-1]


def expected_share(task: hbench.Task, new: np.ndarray) -> float:
    """Of the labels to come, how many are `new` classes. A validation split soon outweighs a guess.

    Where as many classes were seen once, the new ones are only the rest of that tail (Good-Turing).
    Otherwise a few are as common as the others, and many mean a code book wider than the data.
    """
    sizes = np.unique(hbench.label_pairs(task.labels)[1], return_counts=True)[1]
    ratio, seen_once = len(new) / len(sizes), (sizes == 1).sum()
    odds = min(ratio, seen_once / sizes.sum())
    if len(new) > seen_once:
        odds += min(ratio, _LIKELIEST_RATIO**2 / ratio)
    seen = np.isin(hbench.label_pairs(task.validation.labels)[1] if task.validation else [], new)
    return float(seen.sum() + _PRIOR_LABELS * odds / (1 + odds)) / (len(seen) + _PRIOR_LABELS)


def prior_shift(truth: hbench.Labels, undocumented: np.ndarray, new: int, share: float) -> float:
    """From the log-odds of one `undocumented` class in `truth` to those of one of the `new`."""
    theirs = np.isin(hbench.label_pairs(truth)[1], undocumented)
    learned = max(theirs.sum(), 1) / max((~theirs).sum(), 1) / len(undocumented)
    return float(np.log(share / (1 - share) / new / learned))
