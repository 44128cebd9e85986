"""After the LSHTC1 entry logicators: a hierarchical SVM over a subset of the hierarchy.

The choice of levels, the softmax and the beam are ours.
"""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
from scipy.sparse import csr_matrix

import hbench
from hbench import kernels


@hbench.storable("hsvm")
@dataclass
class HierarchicalSvm:
    """Linear SVMs that choose among each parent's children, followed down the tree with a beam.

    `levels` are those kept above the classes: all, the top two, or each class's parent alone.
    A route's score sums the log-softmax of `sharpness` times the margins at each of its choices,
    or on sets of labels their log-sigmoid. Among thousands of siblings, a document is a negative
    for, and is scored against, only those that lead to the `shortlist` classes that it most
    resembles. None is exact, and slow.
    """

    levels: Literal["all", "top-two", "last-but-one"] = "all"
    beam: int = 5
    C: float = 1.0
    balance: float = 0.5
    bias: float = -1.0
    bias_freedom: float = 0.3
    sharpness: float = 4.0
    epochs: int = 4
    prune: float = 0.05
    shortlist: int | None = 24

    weigh: kernels.TfIdf = hbench.state()
    descent: kernels.Descent = hbench.state()
    model: kernels.Linear = hbench.state()
    n_models: int = hbench.state()
    sets_depth: int | None = hbench.state(None)
    """On sets of labels, how many routes the beam must hold."""
    candidates: kernels.Shortlist | None = hbench.state(None)

    multilabel = True
    tuning_grid: ClassVar = {"C": [0.5, 1, 2, 4], "sharpness": [2, 4, 8]}
    citation = "After the LSHTC1 entry logicators (2009)."

    def fit(self, task: hbench.Task) -> None:
        self.weigh, vectors, labels = kernels.weighted_examples(task)
        self.sets_depth = task.depth if hbench.are_sets(labels) else None
        classes = kernels.classes_of(labels)
        paths = task.taxonomy.paths[classes]
        kept = {
            "all": paths,
            "top-two": paths[:, :2],
            "last-but-one": task.taxonomy.parents[classes, None],
        }
        self.descent = kernels.Descent.over(classes, kept[self.levels])
        members, parents = self.descent.members(labels), self.descent.parents
        pools, pool_of, self.candidates = members, np.maximum(parents, 0), None
        if self.shortlist is not None and (crowded := self.descent.crowded).any():
            self.candidates = kernels.Shortlist.fit(vectors, labels, task.depth)
            narrowed, rivals = crowded[pool_of] & (parents >= 0), self._shortlisted(vectors)
            pools, pool_of = kernels.hard_negatives(
                self.descent, members, pools, pool_of, narrowed, rivals
            )
        self.model = kernels.train_svms(
            vectors,
            members,
            rivals=pools,
            rivals_of=pool_of,
            C=self.C,
            balance=self.balance,
            bias=self.bias,
            bias_freedom=self.bias_freedom,
            epochs=self.epochs,
            prune=self.prune,
            seed=task.seed,
            progress=task.progress,
        )
        self.n_models = len(parents) - 1

    def predict(self, documents: hbench.Documents) -> hbench.Ranking:
        beam, sets = max(self.beam, self.sets_depth or 0), self.sets_depth is not None
        shortlist = self._shortlisted if self.candidates else None
        return self.descent.rank(self.weigh(documents.counts), self._scores, beam, sets, shortlist)

    def _shortlisted(self, vectors: csr_matrix) -> np.ndarray:
        assert self.candidates
        return self.candidates(vectors, self.shortlist)

    def _scores(self, vectors: csr_matrix, nodes: np.ndarray, documents: np.ndarray) -> np.ndarray:
        return self.sharpness * self.model.scores(vectors, nodes, documents)


@hbench.hookimpl
def hbench_classifiers() -> dict[str, type]:
    return {"hsvm": HierarchicalSvm}
