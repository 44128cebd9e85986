"""The usual flat baseline. It follows no LSHTC1 entry; every detail is ours."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_matrix

import hbench
from hbench import kernels


@hbench.storable("svm")
@dataclass
class Svm:
    """One-vs-rest linear SVMs on hard negatives, for each class and each group of siblings.

    A document is a negative for the `negatives` classes that it most resembles, and is scored
    against `shortlist` of them; None means every class. The bias is fixed, because one learned
    from hard negatives alone is not comparable between classes.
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
    n_models: int = hbench.state()

    tuning_grid: ClassVar = {
        "C": [0.5, 1, 2, 4],
        "bias": [-1.25, -1],
        "group_weight": [0.25, 0.5, 1],
    }
    citation = "Hsieh et al., A Dual Coordinate Descent Method for Large-scale Linear SVM, 2008."

    def fit(self, task: hbench.Task) -> None:
        self.fit_weighted(task, *kernels.weighted_examples(task))

    def fit_weighted(
        self, task: hbench.Task, weigh: kernels.TfIdf, vectors: csr_matrix, labels: np.ndarray
    ) -> None:
        self.weigh = weigh
        self.candidates = kernels.Shortlist.fit(vectors, labels)
        self.group = kernels.groups_above(task.taxonomy)

        def train(labels: np.ndarray, rivals: np.ndarray | None) -> kernels.Linear:
            return kernels.train_svms(
                vectors,
                kernels.membership(labels, len(task.taxonomy)),
                None if rivals is None else kernels.membership(rivals, len(task.taxonomy)),
                C=self.C,
                balance=self.balance,
                bias=self.bias,
                bias_freedom=0,
                epochs=self.epochs,
                prune=self.prune,
                seed=task.seed,
                progress=task.progress,
            )

        rivals = None if self.negatives is None else self.candidates(vectors, self.negatives)
        self.classes = train(labels, rivals)
        # Groups are broad, so the nearer half of the rivals is enough for them.
        nearer = None if rivals is None else self.group[rivals[:, : (rivals.shape[1] + 1) // 2]]
        self.groups = train(self.group[labels], nearer)
        self.n_models = len(np.unique(labels)) + len(np.unique(self.group[labels]))

    def predict(self, documents: hbench.Documents) -> hbench.Ranking:
        return self.candidates.rank(self.weigh(documents.counts), self.shortlist, self.scores)

    def scores(self, vectors: csr_matrix, nodes: np.ndarray) -> np.ndarray:
        of_group = self.groups.scores(vectors, self.group[nodes])
        return self.classes.scores(vectors, nodes) + self.group_weight * of_group


@hbench.hookimpl
def hbench_classifiers() -> dict[str, type]:
    return {"svm": Svm}
