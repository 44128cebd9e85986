"""After the LSHTC1 entry XipengQiu, of which we know only that each class had a centroid.

The weighting, the ancestors and the shortlist are ours.
"""

from dataclasses import dataclass, replace
from typing import Annotated, ClassVar

import numpy as np
from scipy.sparse import csr_matrix

import hbench
from hbench import kernels
from hbench_plugins.class_names import names_of, new_classes


@hbench.storable("centroid")
@dataclass
class Centroid:
    """Cosine to each class's centroid, plus its ancestors' with smaller weights.

    The centroid of the ancestor n levels up counts `decay ** n`, for `ancestors` levels. Only
    `shortlist` classes are scored; None means every class. A class without documents has its
    title and its description in their place.
    """

    decay: float = 0.2
    ancestors: int = 2
    shortlist: int | None = 16

    weigh: kernels.TfIdf = hbench.state()
    candidates: kernels.Shortlist = hbench.state()
    own: kernels.Linear = hbench.state()
    subtrees: kernels.Linear = hbench.state()
    above: Annotated[np.ndarray, hbench.Array("node", 2)] = hbench.state()
    weights: hbench.Floats = hbench.state()

    multilabel = True
    tuning_grid: ClassVar = {"decay": [0, 0.1, 0.2, 0.4, 0.6]}
    citation = "After the LSHTC1 entry XipengQiu (2009)."

    def fit(self, task: hbench.Task) -> None:
        self.weigh, vectors, labels = kernels.weighted_examples(_with_new_titles(task))
        self.candidates = kernels.Shortlist.fit(vectors, labels, task.depth)
        tree = task.taxonomy
        nodes = np.arange(len(tree))
        self.own = self._centroids(vectors, kernels.members_of(labels, len(tree)))

        # A class near the top repeats its top category, so that every class sums as many terms.
        steps = np.arange(1, self.ancestors + 1)
        self.above = tree.ancestor(nodes[:, None], np.maximum(tree.depths[:, None] - steps, 1))
        self.weights = float(self.decay) ** steps
        needed = np.where(np.isin(tree.paths, self.above[self.candidates.classes]), tree.paths, -1)
        self.subtrees = self._centroids(vectors, kernels.members_of(labels, len(tree), needed))

    def predict(self, documents: hbench.Documents) -> hbench.Ranking:
        return self.candidates.rank(self.weigh(documents.counts), self.shortlist, self._scores)

    @staticmethod
    def _centroids(vectors: csr_matrix, members: csr_matrix) -> kernels.Linear:
        return kernels.Linear(kernels.sum_rows(members, vectors, scaling=1))

    def _scores(self, vectors: csr_matrix, nodes: np.ndarray) -> np.ndarray:
        scores = self.own.scores(vectors, nodes)
        for step, weight in enumerate(self.weights):
            above = np.where(nodes < 0, -1, self.above[nodes, step])
            scores += weight * self.subtrees.scores(vectors, above)
        return scores


def _with_new_titles(task: hbench.Task) -> hbench.Task:
    """As a document of its own, a title weighs as much as the description that it begins."""
    new = new_classes(task)
    if not len(new) or task.documents.texts is None:
        return task
    documents = task.documents.joined(names_of(task)[new])
    return replace(task, documents=documents, labels=hbench.joined_labels([task.labels, new]))


@hbench.hookimpl
def hbench_classifiers() -> dict[str, type]:
    return {"centroid": Centroid}
