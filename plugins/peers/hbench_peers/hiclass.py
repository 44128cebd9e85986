import numpy as np

import hbench


class HiClass:
    """HiClass's local classifier per parent node, with LinearSVC, over sublinear TF-IDF."""

    citation = "Miranda, Köhnecke and Renard, HiClass, JMLR 2023."

    def fit(self, task: hbench.Task) -> None:
        from hiclass import LocalClassifierPerParentNode
        from sklearn.feature_extraction.text import TfidfTransformer
        from sklearn.svm import LinearSVC

        self.weighting = TfidfTransformer(sublinear_tf=True)
        vectors = self.weighting.fit_transform(task.documents.counts)
        routes = task.taxonomy.paths[task.labels]
        learner = LinearSVC(random_state=task.seed)
        self.model = LocalClassifierPerParentNode(learner, n_jobs=task.threads)
        self.model.fit(vectors, np.where(routes >= 0, routes.astype(str), ""))
        self.n_models = len(np.unique(task.taxonomy.parents[routes[routes >= 0]]))

    def predict(self, documents: hbench.Documents) -> np.ndarray:
        routes = self.model.predict(self.weighting.transform(documents.counts))
        steps = np.where(routes == "", "-1", routes).astype(int).reshape(len(documents), -1)
        deepest: np.ndarray = steps.max(axis=1)  # A child's id is above its parent's.
        return deepest
