"""After the LSHTC1 entry alpaca: a combination of classifiers, with a degree-2 polynomial SVM.

The shortlisted negatives and the combination are ours.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_matrix

import hbench
from hbench import kernels
from hbench_plugins.svm import Svm


@hbench.storable("poly-svm")
@dataclass
class PolynomialSvm:
    """One-vs-rest SVMs on (gamma x.z + 1)^2, plus `linear_weight` times the scores of `svm`.

    A document is a negative for the `negatives` classes that it most resembles, and is scored
    against `shortlist` of them; None means every class.
    """

    gamma: float = 3.0
    C: float = 2.0
    bias: float = -1.0
    linear_weight: float = 1.0
    negatives: int | None = 12
    shortlist: int | None = 12
    epochs: int = 4

    linear: Svm = hbench.state()
    quadratic: kernels.Quadratic = hbench.state()
    n_models: int = hbench.state()

    tuning_grid: ClassVar = {"gamma": [1, 3, 10], "C": [0.5, 2]}
    citation = "After the LSHTC1 entry alpaca (2009)."

    def fit(self, task: hbench.Task) -> None:
        self.linear = Svm() if self.negatives else Svm(negatives=None)
        weigh, vectors, labels = kernels.weighted_examples(task)
        self.linear.fit_weighted(task, weigh, vectors, labels)
        rivals = self.linear.candidates(vectors, self.negatives)
        self.quadratic = kernels.train_quadratic_svms(
            vectors,
            kernels.membership(labels, len(task.taxonomy)),
            kernels.membership(rivals, len(task.taxonomy)),
            gamma=self.gamma,
            C=self.C,
            bias=self.bias,
            epochs=self.epochs,
            seed=task.seed,
            progress=task.progress,
        )
        self.n_models = self.linear.n_models + len(np.unique(labels))

    def predict(self, documents: hbench.Documents) -> hbench.Ranking:
        vectors = self.linear.weigh(documents.counts)
        return self.linear.candidates.rank(vectors, self.shortlist, self._scores)

    def _scores(self, vectors: csr_matrix, nodes: np.ndarray) -> np.ndarray:
        linear = self.linear.scores(vectors, nodes)
        return self.quadratic.scores(vectors, nodes) + self.linear_weight * linear


@hbench.hookimpl
def hbench_classifiers() -> dict[str, type]:
    return {"poly-svm": PolynomialSvm}
