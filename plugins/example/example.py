"""An hbench plugin."""

from dataclasses import dataclass

import numpy as np

import hbench
from hbench import kernels


@hbench.storable("example")
@dataclass
class Classifier:
    """Cosine to each class's centroid, with its weights raised to a power."""

    # Each plain field is a `--param`.
    power: float = 0.75

    # What `fit` learns. Declared like this, a saved model loads without pickle or `--trust`.
    weigh: kernels.TfIdf = hbench.state()
    index: kernels.Index = hbench.state()
    commonest: int = hbench.state()

    def fit(self, task: hbench.Task) -> None:
        self.weigh = kernels.TfIdf.fit(task.documents.counts)
        vectors = self.weigh(task.documents.counts)
        members = kernels.membership(task.labels, len(task.taxonomy))
        centroids = kernels.sum_rows(members, vectors, power=self.power, scaling=1)
        self.index = kernels.Index.of(centroids)
        self.commonest = int(np.bincount(task.labels).argmax())

    def predict(self, documents: hbench.Documents) -> hbench.Ranking:
        nodes, scores = self.index.search(self.weigh(documents.counts), k=5)
        nodes[nodes[:, 0] < 0, 0] = self.commonest  # For a document with no known term.
        return hbench.Ranking(nodes, scores)


@hbench.hookimpl
def hbench_classifiers() -> dict[str, type]:
    return {"example": Classifier}
