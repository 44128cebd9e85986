from typing import Any

import numpy as np

import hbench
from hbench_peers.common import Weighted


class SklearnKnn(Weighted):
    """scikit-learn's KNeighborsClassifier by cosine, with votes weighted by distance."""

    def __init__(self, neighbours: int = 5) -> None:
        self.neighbours = neighbours

    def fit(self, task: hbench.Task) -> None:
        from sklearn.neighbors import KNeighborsClassifier

        vectors, numbers = self.prepare(task)
        count = min(self.neighbours, len(numbers))
        self.model = KNeighborsClassifier(
            count, weights="distance", metric="cosine", n_jobs=task.threads
        )
        self.model.fit(vectors, numbers)

    def predict(self, documents: hbench.Documents) -> Any:
        return self.classes[self.model.predict(self.weighting.transform(documents.counts))]


class TopnCentroid(Weighted):
    """Cosine to each class's centroid, by sparse_dot_topn's top-n sparse product."""

    def fit(self, task: hbench.Task) -> None:
        from scipy.sparse import csr_matrix
        from sklearn.preprocessing import normalize

        vectors, numbers = self.prepare(task)
        members = csr_matrix(
            (np.ones(len(numbers), np.float32), (numbers, np.arange(len(numbers))))
        )
        self.centroids = normalize(members @ vectors).T.tocsr()

    def predict(self, documents: hbench.Documents) -> hbench.Ranking:
        from sparse_dot_topn import sp_matmul_topn

        vectors = self.weighting.transform(documents.counts)
        return self.sorted_ranking(
            sp_matmul_topn(
                vectors, self.centroids, hbench.RANKED, sort=True, n_threads=self.threads
            )
        )
