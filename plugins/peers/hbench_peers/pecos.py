from typing import Any

import hbench
from hbench_peers.common import Peer


class Pecos(Peer):
    """PECOS XR-Linear, as in its README: linear SVMs in a learned tree of label clusters."""

    citation = "Yu et al., PECOS: Prediction for Enormous and Correlated Output Spaces, JMLR 2022."

    def fit(self, task: hbench.Task) -> None:
        from pecos.xmc import Indexer, LabelEmbeddingFactory
        from pecos.xmc.xlinear.model import XLinearModel

        vectors, labels = self.prepare(task)
        embeddings = LabelEmbeddingFactory.create(labels, vectors, threads=self.threads)
        tree = Indexer.gen(embeddings, seed=task.seed, threads=self.threads)
        self.model = XLinearModel.train(vectors, labels, C=tree, threads=self.threads)
        self.n_models = sum(layer.shape[0] for layer in tree)

    def predict(self, documents: hbench.Documents) -> hbench.Ranking:
        vectors = self.weighting.transform(documents.counts)
        found = self.model.predict(vectors, only_topk=self.depth, threads=self.threads)
        return self.sorted_ranking(found)

    def load_model(self, path: str) -> Any:
        from pecos.xmc.xlinear.model import XLinearModel

        # Several times faster to predict with than the model that training returns.
        return XLinearModel.load(path, is_predict_only=True)
