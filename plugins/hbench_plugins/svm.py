"""The usual flat baseline. It follows no LSHTC1 entry; every detail is ours."""

from dataclasses import dataclass
from math import ceil
from typing import ClassVar, NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

import hbench
from hbench import kernels


class _Adjustment(NamedTuple):
    """Relative to the parameters, so that one default and one tuning grid suit all data."""

    cost_scale: float = 1.0
    balance_scale: float = 1.0
    bias_shift: float = 0.0
    bias_freedom: float = 0.0
    negatives_scale: float = 1.0
    epochs_scale: float = 1.0
    group_rivals: float = 0.5
    """Groups are broad, so this share of a document's rivals, the nearest, is enough for them."""
    group_scale: float = 1.0
    group_ceiling: float = np.inf


# A set's labels differ far more in size, and a likely group says little about which of its own.
_FOR_SETS = _Adjustment(
    cost_scale=0.5,
    balance_scale=0.6,
    bias_shift=0.25,
    bias_freedom=0.3,
    negatives_scale=1.5,
    epochs_scale=0.6,
    group_rivals=0.125,
    group_scale=0.6,
    group_ceiling=0.0,
)


@hbench.storable("svm")
@dataclass
class Svm:
    """One-vs-rest linear SVMs on hard negatives, for each class and each group of siblings.

    A document is a negative for the `negatives` classes that it most resembles, and is scored
    against `shortlist` of them; None means every class. The bias is fixed, because one learned
    from hard negatives alone is not comparable between classes.

    On sets of labels, it takes 0.5 of `C`, 0.6 of `balance`, `epochs` and `group_weight`, and 1.5
    times the `negatives`. The bias starts 0.25 higher and is learned, and a group can only count
    against.
    """

    C: float = 1.0
    balance: float = 0.5
    bias: float = -1.25
    group_weight: float = 0.5
    negatives: int | None = 24
    shortlist: int | None = 16
    epochs: int = 5
    prune: float = 0.1

    weigh: kernels.TfIdf = hbench.state()
    candidates: kernels.Shortlist = hbench.state()
    group: hbench.Nodes = hbench.state()
    classes: kernels.Linear = hbench.state()
    groups: kernels.Linear = hbench.state()
    group_scale: float = hbench.state(1.0)
    group_ceiling: float = hbench.state(np.inf)
    n_models: int = hbench.state()

    multilabel = True
    tuning_grid: ClassVar = {
        "C": [0.5, 1, 2, 4],
        "bias": [-1.25, -1],
        "group_weight": [0.25, 0.5, 1],
    }
    citation = "Hsieh et al., A Dual Coordinate Descent Method for Large-scale Linear SVM, 2008."

    def fit(self, task: hbench.Task) -> None:
        self.fit_weighted(task, *kernels.weighted_examples(task))

    def fit_weighted(
        self, task: hbench.Task, weigh: kernels.TfIdf, vectors: csr_matrix, labels: hbench.Labels
    ) -> None:
        nodes, sets = len(task.taxonomy), hbench.are_sets(labels)
        self.weigh, self.group = weigh, kernels.groups_above(task.taxonomy)
        self.candidates = kernels.Shortlist.fit(vectors, labels, task.depth)
        adjust = _FOR_SETS if sets else _Adjustment()
        self.group_scale, self.group_ceiling = adjust.group_scale, adjust.group_ceiling

        def train(via: np.ndarray | None, rivals: csr_matrix | None) -> kernels.Linear:
            return kernels.train_svms(
                vectors,
                kernels.members_of(labels, nodes, via),
                rivals,
                C=self.C * adjust.cost_scale,
                balance=self.balance * adjust.balance_scale,
                bias=self.bias + adjust.bias_shift,
                bias_freedom=adjust.bias_freedom,
                epochs=ceil(self.epochs * adjust.epochs_scale),
                prune=self.prune,
                seed=task.seed,
                progress=task.progress,
            )

        of_classes, of_groups = self._rivals(vectors, nodes, adjust)
        self.classes = train(None, of_classes)
        del of_classes  # It is nearly as large as the weights.
        self.groups = train(self.group, of_groups)
        classes = self.candidates.classes
        self.n_models = len(classes) + len(np.unique(self.group[classes]))

    def _rivals(
        self, vectors: csr_matrix, nodes: int, adjust: _Adjustment
    ) -> tuple[csr_matrix | None, csr_matrix | None]:
        """The documents that each class, and each group, is trained against. None means all."""
        if self.negatives is None:
            return None, None
        rivals = self.candidates(vectors, round(self.negatives * adjust.negatives_scale))
        width = rivals.shape[1]
        # A list of every class is not in order of nearness.
        whole = adjust is _FOR_SETS and width >= len(self.candidates.classes)
        nearer = rivals if whole else rivals[:, : ceil(width * adjust.group_rivals)]
        return kernels.members_of(rivals, nodes), kernels.members_of(nearer, nodes, self.group)

    def predict(self, documents: hbench.Documents) -> hbench.Ranking:
        return self.candidates.rank(self.weigh(documents.counts), self.shortlist, self.scores)

    def scores(self, vectors: csr_matrix, nodes: np.ndarray) -> np.ndarray:
        of_group = np.minimum(self.groups.scores(vectors, self.group[nodes]), self.group_ceiling)
        return self.classes.scores(vectors, nodes) + self.group_weight * self.group_scale * of_group


@hbench.hookimpl
def hbench_classifiers() -> dict[str, type]:
    return {"svm": Svm}
