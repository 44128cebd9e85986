"""PECOS XR-Linear (Yu et al., JMLR 2022), as in its README."""

import pickle
from pathlib import Path
from typing import Self

import numpy as np
from pecos.xmc import Indexer, LabelEmbeddingFactory
from pecos.xmc.xlinear.model import XLinearModel
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import TfidfTransformer

import hbench

RANKED = 10


class Pecos:
    """Linear SVMs in a learned tree of label clusters, over sublinear TF-IDF."""

    def fit(self, task: hbench.Task) -> None:
        self.threads = task.threads
        self.weighting = TfidfTransformer(sublinear_tf=True)
        vectors = self.weighting.fit_transform(task.documents.counts)
        self.classes, columns = np.unique(task.labels, return_inverse=True)
        ones = np.ones(len(columns), np.float32)
        labels = csr_matrix((ones, (np.arange(len(columns)), columns)))
        embeddings = LabelEmbeddingFactory.create(labels, vectors, threads=self.threads)
        tree = Indexer.gen(embeddings, seed=task.seed, threads=self.threads)
        self.model = XLinearModel.train(vectors, labels, C=tree, threads=self.threads)
        self.n_models = sum(layer.shape[0] for layer in tree)

    def predict(self, documents: hbench.Documents) -> hbench.Ranking:
        vectors = self.weighting.transform(documents.counts)
        found = self.model.predict(vectors, only_topk=RANKED, threads=self.threads)
        nodes = np.full((len(documents), RANKED), -1)
        scores = np.zeros(nodes.shape)
        filled = np.arange(RANKED) < np.diff(found.indptr)[:, None]
        nodes[filled], scores[filled] = self.classes[found.indices], found.data
        return hbench.Ranking(nodes, scores)

    def save(self, folder: Path) -> None:
        self.model.save(str(folder / "xlinear"))
        (folder / "rest").write_bytes(pickle.dumps((self.weighting, self.classes, self.threads)))

    @classmethod
    def load(cls, folder: Path) -> Self:
        self = cls()
        # Several times faster to predict with than the model that training returns.
        self.model = XLinearModel.load(str(folder / "xlinear"), is_predict_only=True)
        self.weighting, self.classes, self.threads = pickle.loads((folder / "rest").read_bytes())
        return self


@hbench.hookimpl
def hbench_classifiers() -> dict[str, type]:
    return {"pecos": Pecos}
