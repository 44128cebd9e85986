"""After the LSHTC1 entry NakaCristo: flat, weighted nearest neighbours.

The weighting, the power and the pruned search are ours.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_matrix

import hbench
from hbench import kernels


@hbench.storable("knn")
@dataclass
class NearestNeighbours:
    """The nearest documents by cosine vote for their classes, with that cosine to a `power`.

    The search reads about `effort` postings a document; None makes it exact. On sets of labels, a
    score is the share of the neighbours' weight that has the label.
    """

    neighbours: int = 40
    power: float = 2.5
    effort: int | None = 20000

    weigh: kernels.TfIdf = hbench.state()
    index: kernels.Index = hbench.state()
    ballots: hbench.Sparse = hbench.state()
    commonest: hbench.Nodes = hbench.state()
    depth: int = hbench.state(kernels.RANKED)
    sets: bool = hbench.state(False)

    multilabel = True
    tuning_grid: ClassVar = {"neighbours": [10, 40, 100], "power": [1, 2.5, 5]}
    citation = "After the LSHTC1 entry NakaCristo (2009)."

    def fit(self, task: hbench.Task) -> None:
        self.weigh, vectors, labels = kernels.weighted_examples(task)
        self.index = kernels.Index.of(vectors, self.effort)
        self.ballots = hbench.label_matrix(labels, len(task.taxonomy))
        self.commonest = kernels.commonest(labels)
        self.depth, self.sets = task.depth, hbench.are_sets(labels)

    def check_state(self, nodes: int) -> None:
        if self.ballots.shape != (len(self.index), nodes):
            raise ValueError("each neighbour needs a vote among the nodes")

    def predict(self, documents: hbench.Documents) -> hbench.Ranking:
        return kernels.in_batches(self.weigh(documents.counts), self.neighbours, self._rank)

    def _rank(self, vectors: csr_matrix) -> hbench.Ranking:
        neighbours, cosines = self.index.search(vectors, self.neighbours)
        found = neighbours >= 0
        ends = np.concatenate([[0], np.cumsum(found.sum(axis=1))])
        shape = len(neighbours), self.ballots.shape[0]
        voters = csr_matrix((cosines[found] ** self.power, neighbours[found], ends), shape=shape)
        votes = kernels.sum_rows(voters, self.ballots)
        places = kernels.places(self.depth, len(self.commonest))
        nodes, scores = kernels.best(votes.indices, votes.data, places, votes.indptr)
        if self.sets:
            scores /= np.maximum(np.asarray(voters.sum(axis=1)), 1e-30)
        return hbench.Ranking(kernels.or_else(nodes, self.commonest), np.maximum(scores, 0))


@hbench.hookimpl
def hbench_classifiers() -> dict[str, type]:
    return {"knn": NearestNeighbours}
