"""Our own method, built for accuracy."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.sparse import diags

import hbench
from hbench import kernels
from hbench_plugins.blend.base_models import BaseModels, candidate_features
from hbench_plugins.blend.representations import Lexical, Semantic, names_of
from hbench_plugins.blend.weights import FOR_LONG_TEXTS, PRIOR, learned_weights, prior_weights

_HELD_OUT_SHARE = 0.2
_USUAL_SHARE = 0.9
_NUMBERS_PER_DOCUMENT = 400


@hbench.storable("blend")
@dataclass
class Blend:
    """A weighted vote of flat and top-down SVMs, centroids, neighbours and class names.

    They see words, word pairs and runs of characters. `vectorizer` adds a second set of them over
    its vectors. The weights are learned on up to `held_out` training documents, starting from ones
    that suit most data and held to those by `pull`. Then all is trained again on every document.
    """

    vectorizer: hbench.Part | None = None
    held_out: int = 4000
    pull: float = 300.0

    representations: list[Lexical | Semantic] = hbench.state()
    base_models: list[BaseModels] = hbench.state()
    features: list[str] = hbench.state()
    weights: hbench.Floats = hbench.state()
    """For each of the `features` of each set of base models."""
    usual_terms: float = hbench.state()
    long_text_weights: dict[str, float] = hbench.state()

    parts: ClassVar = {"vectorizer": hbench.Vectorizer.find}
    tuning_grid: ClassVar = {"pull": [30, 300, 3000]}

    def fit(self, task: hbench.Task) -> None:
        if self.held_out < 0 or self.pull <= 0:
            raise ValueError("held_out cannot be negative, and pull must be above 0")
        held = _held_out(task.labels, self.held_out, task.seed)
        task = kernels.with_descriptions(task)
        self.representations = [Lexical()]
        if self.vectorizer is not None:
            self.representations.append(Semantic(hbench.Vectorizer(self.vectorizer).fit(task)))
        # The names follow the documents, and each class's is one more example of it.
        documents = kernels.joined(task.documents, names_of(task))
        vectors = [each.fit(documents) for each in self.representations]
        count = len(task.labels)
        named = np.unique(task.labels if documents.texts else task.labels[:0])
        rows = np.concatenate([np.arange(count), count + named])
        labels = np.concatenate([task.labels, named])

        def base_models(kept: np.ndarray) -> list[BaseModels]:
            return [
                BaseModels.fit(each[rows[kept]], labels[kept], each[count:], task)
                for each in vectors
            ]

        self.usual_terms = max(1, np.quantile(task.documents.counts.getnnz(axis=1), _USUAL_SHARE))
        self.features, self.long_text_weights = list(PRIOR), dict(FOR_LONG_TEXTS)
        self.weights = prior_weights(len(vectors))
        if len(held):
            others = np.setdiff1d(np.arange(len(rows)), held)
            candidates, features = candidate_features(
                base_models(others), [each[held] for each in vectors], self.features
            )
            self.weights = learned_weights(
                features, candidates, labels[held], self.weights, self.pull
            )
        self.base_models = base_models(np.arange(len(rows)))

    def check_state(self, nodes: int) -> None:
        sets = len(self.representations)
        if len(self.base_models) != sets or len(self.weights) != sets * len(self.features):
            raise ValueError("each representation needs base models, and each feature a weight")

    def predict(self, documents: hbench.Documents) -> hbench.Ranking:
        vectors = [each.transform(documents) for each in self.representations]
        # A text much longer than the training texts has shrunken margins, which the biases would
        # outvote. It is scaled back up, and centroids, which have no bias, get more say.
        excess = np.maximum(1, documents.counts.getnnz(axis=1) / self.usual_terms)
        vectors[0] = diags(np.sqrt(excess), format="csr", dtype=np.float32) @ vectors[0]
        for_long = np.zeros(len(self.weights))
        for_long[: len(self.features)] = [self.long_text_weights.get(f, 0) for f in self.features]

        def rank(rows: np.ndarray) -> hbench.Ranking:
            batch = [each[rows] for each in vectors]
            candidates, features = candidate_features(self.base_models, batch, self.features)
            weights = self.weights + np.outer(1 - 1 / excess[rows], for_long)
            scores = np.einsum("dcf,df->dc", features, weights)
            return kernels.best(candidates, scores, kernels.RANKED)

        return kernels.in_batches(np.arange(len(documents)), _NUMBERS_PER_DOCUMENT, rank)


def _held_out(labels: np.ndarray, most: int, seed: int) -> np.ndarray:
    """Each class keeps a document.

    Unlike a data set's splits, it follows the seed and has a greatest size.
    """
    order = np.random.default_rng(seed).permutation(len(labels))
    spare = np.delete(order, np.unique(labels[order], return_index=True)[1])
    return spare[: min(most, int(_HELD_OUT_SHARE * len(labels)))]


@hbench.hookimpl
def hbench_classifiers() -> dict[str, type]:
    return {"blend": Blend}
