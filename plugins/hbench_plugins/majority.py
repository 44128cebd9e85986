"""The floor that every method should beat."""

from dataclasses import dataclass

import numpy as np

import hbench


@hbench.storable("majority")
@dataclass
class Majority:
    """Always the commonest training class."""

    nodes: hbench.Nodes = hbench.state()
    shares: hbench.Floats = hbench.state()

    learns = False
    multilabel = True

    def fit(self, task: hbench.Task) -> None:
        sizes = hbench.class_sizes(task.labels, len(task.taxonomy))
        self.nodes = np.argsort(-sizes, kind="stable")[: min(task.depth, np.count_nonzero(sizes))]
        self.shares = sizes[self.nodes] / len(task.documents)

    def predict(self, documents: hbench.Documents) -> hbench.Ranking:
        rows = len(documents), 1
        return hbench.Ranking(np.tile(self.nodes, rows), np.tile(self.shares, rows))


@hbench.hookimpl
def hbench_classifiers() -> dict[str, type]:
    return {"majority": Majority}
