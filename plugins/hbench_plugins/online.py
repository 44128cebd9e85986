"""After the LSHTC1 entry jhuang, which was flat and used the online learners PA and OOZ.

How the two are combined is ours.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_matrix

import hbench
from hbench import kernels
from hbench_plugins.ooz import Ooz
from hbench_plugins.pa import PassiveAggressive


@hbench.storable("online")
@dataclass
class Online:
    """The score of `pa` plus `ooz_weight` times that of `ooz`, over the shortlist of `pa`."""

    ooz_weight: float = 5.0
    epochs: int = PassiveAggressive.epochs
    shortlist: int | None = PassiveAggressive.shortlist

    pa: PassiveAggressive = hbench.state()
    ooz: kernels.Linear = hbench.state()

    n_models = 2
    tuning_grid: ClassVar = {"ooz_weight": [1, 2.5, 5, 10]}
    citation = "After the LSHTC1 entry jhuang (2009)."

    def fit(self, task: hbench.Task) -> None:
        examples = kernels.weighted_examples(task)
        self.pa = PassiveAggressive(epochs=self.epochs, shortlist=self.shortlist)
        self.pa.fit_weighted(task, *examples)
        ooz = Ooz(epochs=self.epochs)
        ooz.fit_weighted(task, *examples)
        self.ooz = kernels.Linear(ooz.weights.T.tocsr())

    def predict(self, documents: hbench.Documents) -> hbench.Ranking:
        vectors = self.pa.weigh(documents.counts)
        return self.pa.candidates.rank(vectors, self.shortlist, self._scores)

    def _scores(self, vectors: csr_matrix, nodes: np.ndarray) -> np.ndarray:
        of_ooz = self.ooz.scores(vectors, nodes)
        return self.pa.model.scores(vectors, nodes) + self.ooz_weight * of_ooz


@hbench.hookimpl
def hbench_classifiers() -> dict[str, type]:
    return {"online": Online}
