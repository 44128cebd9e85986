from dataclasses import dataclass
from typing import Literal

import numpy as np

import hbench
from hbench_peers.common import Weighted


@dataclass
class HiClass(Weighted):
    """HiClass's local classifiers over sublinear TF-IDF.

    Its `lcn` and `lcl` ask for probabilities, so they need LogisticRegression. It has no form for
    sets of labels: there it learns a document once for each label, and gives one.
    """

    strategy: Literal["lcpn", "lcn", "lcl"] = "lcpn"
    learner: Literal["LinearSVC", "LogisticRegression"] = "LinearSVC"

    multilabel = False
    citation = "Miranda, Köhnecke and Renard, HiClass, JMLR 2023."

    def fit(self, task: hbench.Task) -> None:
        import hiclass
        from sklearn.linear_model import LogisticRegression
        from sklearn.svm import LinearSVC

        vectors, labels = self.prepare(task)
        routes = task.taxonomy.paths[self.classes[labels.indices]]
        learner = LinearSVC if self.learner == "LinearSVC" else LogisticRegression
        passed = np.unique(routes[routes >= 0])
        strategy, self.n_models = {
            "lcpn": (
                hiclass.LocalClassifierPerParentNode,
                len(np.unique(task.taxonomy.parents[passed])),
            ),
            "lcn": (hiclass.LocalClassifierPerNode, len(passed)),
            "lcl": (hiclass.LocalClassifierPerLevel, routes.shape[1]),
        }[self.strategy]
        # One job, its default. With two, it takes several times as long.
        self.model = strategy(learner(random_state=task.seed))
        self.model.fit(vectors, np.where(routes >= 0, routes.astype(str), ""))

    def predict(self, documents: hbench.Documents) -> np.ndarray:
        routes = self.model.predict(self.weighting.transform(documents.counts))
        steps = np.where(routes == "", "-1", routes).astype(int).reshape(len(documents), -1)
        deepest: np.ndarray = steps.max(axis=1)  # A child's id is above its parent's.
        return deepest
