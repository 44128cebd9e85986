from typing import Any

import numpy as np

import hbench
from hbench_peers.common import Weighted, pairs_by_row


class SklearnKnn(Weighted):
    """scikit-learn's KNeighborsClassifier by cosine, with votes weighted by distance.

    For sets it would need a dense table of documents by classes, so there it finds the neighbours,
    and their votes are summed here as its `predict_proba` would.
    """

    sets: Any = None

    def __init__(self, neighbours: int = 5) -> None:
        self.neighbours = neighbours

    def fit(self, task: hbench.Task) -> None:
        from sklearn.neighbors import KNeighborsClassifier

        vectors, labels = self.prepare(task)
        self.sets = labels if hbench.are_sets(task.labels) else None
        count = min(self.neighbours, labels.shape[0])
        self.model = KNeighborsClassifier(
            count, weights="distance", metric="cosine", n_jobs=task.threads
        )
        self.model.fit(vectors, labels.indices if self.sets is None else np.zeros(labels.shape[0]))

    def predict(self, documents: hbench.Documents) -> Any:
        from sklearn.preprocessing import normalize

        vectors = self.weighting.transform(documents.counts)
        if self.sets is None:
            return self.classes[self.model.predict(vectors)]
        votes = self.model.kneighbors_graph(vectors, mode="distance")
        votes.data = 1 / np.maximum(votes.data, 1e-12)
        return self.ranking(list(pairs_by_row(normalize(votes, "l1") @ self.sets)))


class TopnCentroid(Weighted):
    """Cosine to each class's centroid, by sparse_dot_topn's top-n sparse product."""

    def fit(self, task: hbench.Task) -> None:
        from sklearn.preprocessing import normalize

        vectors, labels = self.prepare(task)
        self.centroids = normalize(labels.T.tocsr() @ vectors).T.tocsr()

    def predict(self, documents: hbench.Documents) -> hbench.Ranking:
        from sparse_dot_topn import sp_matmul_topn

        vectors = self.weighting.transform(documents.counts)
        return self.sorted_ranking(
            sp_matmul_topn(vectors, self.centroids, self.depth, sort=True, n_threads=self.threads)
        )
