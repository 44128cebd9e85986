"""After the LSHTC1 entry Brouard: resonance in an associative network of terms and classes.

The links' weights, the powers and the shortlist are ours.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_matrix

import hbench
from hbench import kernels


@hbench.storable("echo")
@dataclass
class Echo:
    """Activation spreads from a document's terms to the classes and back; the score is the product.

    A link's strength is the term's mass in the class, raised to `power`. Each term shares its
    activation among its links, and so does each class, whose echo is what returns to the
    document's terms. Only `shortlist` classes are scored; None means every class.
    """

    power: float = 1.0
    shortlist: int | None = 16

    weigh: kernels.TfIdf = hbench.state()
    candidates: kernels.Shortlist = hbench.state()
    links: kernels.Linear = hbench.state()
    term_totals: hbench.Floats = hbench.state()
    class_totals: hbench.Floats = hbench.state()

    tuning_grid: ClassVar = {"power": [0.5, 1, 2]}
    citation = "After the LSHTC1 entry Brouard (2009)."

    def fit(self, task: hbench.Task) -> None:
        self.weigh, vectors, labels = kernels.weighted_examples(task)
        self.candidates = kernels.Shortlist.fit(vectors, labels, task.depth)
        members = kernels.membership(labels, len(task.taxonomy))
        links = kernels.sum_rows(members, vectors, power=self.power)
        self.links = kernels.Linear(links)
        self.term_totals, self.class_totals = (
            np.maximum(np.asarray(links.sum(axis)).ravel(), 1e-9) for axis in (0, 1)
        )

    def predict(self, documents: hbench.Documents) -> hbench.Ranking:
        return self.candidates.rank(self.weigh(documents.counts), self.shortlist, self._scores)

    def _scores(self, vectors: csr_matrix, nodes: np.ndarray) -> np.ndarray:
        sent = vectors.copy()
        sent.data /= self.term_totals[sent.indices]
        activation = self.links.scores(sent, nodes)
        echo = self.links.scores(vectors, nodes) / self.class_totals[nodes]
        return activation * echo


@hbench.hookimpl
def hbench_classifiers() -> dict[str, type]:
    return {"echo": Echo}
