"""After the LSHTC1 entry jhuang, which was flat and used the online learners PA and OOZ.

OOZ (Madani and Huang, KDD 2008) lowers a hinge loss while bounding how many classes each term links
to. The update's details are our recollection of it, not checked against the paper.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_matrix

import hbench
from hbench import kernels
from hbench.kernels import shuffled_epochs, train_ooz


@hbench.storable("ooz")
@dataclass
class Ooz:
    """Each term shares a weight of at most 1 among a few classes, and shifts it on each mistake.

    `kernels.train_ooz` describes the update. Every class is scored: the bound on `links` is what
    makes that quick. At the end each class's weights are divided by their length raised to
    `scaling`, or large classes would collect the stray words of long documents.
    """

    margin: float = 0.01
    rate: float = 0.1
    penalty: float = 0.4
    scaling: float = 0.5
    links: int = 96
    epochs: int = 6
    prune: float = 2e-5

    weigh: kernels.TfIdf = hbench.state()
    weights: hbench.Sparse = hbench.state()
    commonest: hbench.Nodes = hbench.state()
    depth: int = hbench.state(kernels.RANKED)

    tuning_grid: ClassVar = {"rate": [0.03, 0.1, 0.3], "scaling": [0, 0.5, 1]}
    citation = "Madani and Huang, KDD 2008."

    def fit(self, task: hbench.Task) -> None:
        self.fit_weighted(task, *kernels.weighted_examples(task))

    def fit_weighted(
        self, task: hbench.Task, weigh: kernels.TfIdf, vectors: csr_matrix, labels: np.ndarray
    ) -> None:
        self.weigh, self.depth = weigh, task.depth
        order = shuffled_epochs(len(labels), self.epochs, task.seed)
        self.weights = train_ooz(
            vectors,
            labels,
            order,
            margin=self.margin,
            rate=self.rate,
            penalty=self.penalty,
            links=self.links,
            prune=self.prune,
        )
        lengths = np.sqrt(np.bincount(self.weights.indices, self.weights.data**2))
        self.weights.data /= lengths[self.weights.indices] ** self.scaling
        self.commonest = kernels.commonest(labels)

    def check_state(self, nodes: int) -> None:
        if self.weights.shape[1] > nodes:
            raise ValueError("there are weights for more nodes than the taxonomy has")

    def predict(self, documents: hbench.Documents) -> hbench.Ranking:
        index = kernels.Index(self.weights, effort=np.inf)
        nodes, scores = index.search(self.weigh(documents.counts), self.depth)
        return hbench.Ranking(kernels.or_else(nodes, self.commonest), np.maximum(scores, 0))


@hbench.hookimpl
def hbench_classifiers() -> dict[str, type]:
    return {"ooz": Ooz}
