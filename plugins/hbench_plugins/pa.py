"""After the LSHTC1 entry jhuang, which was flat and used the online learners PA and OOZ.

The update is PA-II (Crammer et al., JMLR 2006). The averaging and the shortlist are ours.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_matrix

import hbench
from hbench import kernels
from hbench.kernels import shuffled_epochs, train_passive_aggressive


@hbench.storable("pa")
@dataclass
class PassiveAggressive:
    """An online learner that moves weight from the best wrong class to the true one.

    The best wrong class is sought among `shortlist` classes, as is the answer; None means every
    class.
    """

    C: float = 1.0
    epochs: int = 4
    shortlist: int | None = 12
    prune: float = 0.02

    weigh: kernels.TfIdf = hbench.state()
    candidates: kernels.Shortlist = hbench.state()
    model: kernels.Linear = hbench.state()

    tuning_grid: ClassVar = {"C": [0.1, 0.3, 1, 3], "epochs": [4, 8]}
    citation = "Crammer et al., Online Passive-Aggressive Algorithms, JMLR 2006."

    def fit(self, task: hbench.Task) -> None:
        self.fit_weighted(task, *kernels.weighted_examples(task))

    def fit_weighted(
        self, task: hbench.Task, weigh: kernels.TfIdf, vectors: csr_matrix, labels: np.ndarray
    ) -> None:
        self.weigh = weigh
        self.candidates = kernels.Shortlist.fit(vectors, labels, task.depth)
        order = shuffled_epochs(len(labels), self.epochs, task.seed)
        rivals = self.candidates(vectors, self.shortlist)
        self.model = train_passive_aggressive(
            vectors, labels, rivals, order, C=self.C, prune=self.prune
        )

    def predict(self, documents: hbench.Documents) -> hbench.Ranking:
        return self.candidates.rank(self.weigh(documents.counts), self.shortlist, self.model.scores)


@hbench.hookimpl
def hbench_classifiers() -> dict[str, type]:
    return {"pa": PassiveAggressive}
