"""After the LSHTC1 entry arthur_general: multi-class SVMs over the hierarchy cut to two levels.

The choice of the upper level, the solver and the shortlist are ours.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_matrix

import hbench
from hbench import kernels
from hbench.kernels import shuffled_epochs, train_crammer_singer


@hbench.storable("two-level-svm")
@dataclass
class TwoLevelSvm:
    """A Crammer-Singer SVM chooses a node of the upper level, and that node's own SVM a class.

    The upper level lies at depth `level`, or just above a class that is no deeper. Both choices are
    among a document's `shortlist` of classes; None means every class.
    """

    level: int = 3
    C: float = 1.0
    epochs: int = 4
    shortlist: int | None = 16
    prune: float = 0.02

    weigh: kernels.TfIdf = hbench.state()
    candidates: kernels.Shortlist = hbench.state()
    group: hbench.Nodes = hbench.state()
    upper: kernels.Linear = hbench.state()
    lower: kernels.Linear = hbench.state()
    n_models: int = hbench.state()

    tuning_grid: ClassVar = {"level": [1, 2, 3], "C": [0.3, 1, 3]}
    citation = "After the LSHTC1 entry arthur_general (2009)."

    def fit(self, task: hbench.Task) -> None:
        if self.level < 1:
            raise ValueError(f"level must be at least 1, not {self.level}")
        self.weigh, vectors, labels = kernels.weighted_examples(task)
        self.candidates = kernels.Shortlist.fit(vectors, labels, task.depth)
        self.group = kernels.groups_above(task.taxonomy, self.level)
        order = shuffled_epochs(len(labels), self.epochs, task.seed)

        def train(labels: np.ndarray, rivals: np.ndarray) -> kernels.Linear:
            return train_crammer_singer(vectors, labels, rivals, order, C=self.C, prune=self.prune)

        rivals = self.candidates(vectors, self.shortlist)
        self.upper = train(self.group[labels], kernels.distinct(self.group[rivals]))
        # Classes meet only rivals of their own group, so this is one separate SVM for each group.
        siblings = self.group[rivals] == self.group[labels, None]
        self.lower = train(labels, np.where(siblings, rivals, -1))
        self.n_models = 1 + len(np.unique(self.group[labels]))

    def predict(self, documents: hbench.Documents) -> hbench.Ranking:
        return self.candidates.rank(self.weigh(documents.counts), self.shortlist, self._scores)

    def _scores(self, vectors: csr_matrix, nodes: np.ndarray) -> np.ndarray:
        """A group's best class gets the group's score; the others, less by what they trail it."""
        groups, lower = self.group[nodes], self.lower.scores(vectors, nodes)
        pairs = np.arange(len(nodes))[:, None] * len(self.group) + groups + 1
        _, contest = np.unique(pairs.ravel(), return_inverse=True)
        leaders = np.full(nodes.size, -np.inf, np.float32)
        np.maximum.at(leaders, contest, lower.ravel())
        return self.upper.scores(vectors, groups) + (lower - leaders[contest].reshape(nodes.shape))


@hbench.hookimpl
def hbench_classifiers() -> dict[str, type]:
    return {"two-level-svm": TwoLevelSvm}
