"""Our own method, built for accuracy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.sparse import diags

import hbench
from hbench import kernels
from hbench_plugins.blend.panel import Panel
from hbench_plugins.blend.views import Lexical, Semantic, names_of
from hbench_plugins.blend.weights import FOR_LONG_TEXTS, PRIOR, learned_weights, prior_weights

_HELD_OUT_SHARE = 0.2
_USUAL_SHARE = 0.9
_NUMBERS_PER_DOCUMENT = 400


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

    parts: ClassVar = {"vectorizer": hbench.Vectorizer.find}
    tuning_grid: ClassVar = {"pull": [30, 300, 3000]}

    def fit(self, task: hbench.Task) -> None:
        if self.held_out < 0 or self.pull <= 0:
            raise ValueError("held_out cannot be negative, and pull must be above 0")
        held = _held_out(task.labels, self.held_out, task.seed)
        task = kernels.with_descriptions(task)
        self.views: list[Lexical | Semantic] = [Lexical()]
        if self.vectorizer is not None:
            self.views.append(Semantic(hbench.Vectorizer(self.vectorizer).fit(task)))
        # The names follow the documents, and each class's is one more example of it.
        documents = kernels.joined(task.documents, names_of(task))
        views = [view.fit(documents) for view in self.views]
        count, named = (
            len(task.labels),
            np.unique(task.labels if documents.texts else task.labels[:0]),
        )
        rows = np.concatenate([np.arange(count), count + named])
        labels = np.concatenate([task.labels, named])

        def panels(kept: np.ndarray) -> list[Panel]:
            return [Panel(each[rows[kept]], labels[kept], each[count:], task) for each in views]

        self.usual_terms = max(1, np.quantile(task.documents.counts.getnnz(axis=1), _USUAL_SHARE))
        self.weights = prior_weights(len(views))
        if len(held):
            others = np.setdiff1d(np.arange(len(rows)), held)
            classes, opinions = consult(panels(others), [each[held] for each in views])
            self.weights = learned_weights(opinions, classes, labels[held], self.weights, self.pull)
        self.panels = panels(np.arange(len(rows)))

    def predict(self, documents: hbench.Documents) -> hbench.Ranking:
        views = [view.transform(documents) for view in self.views]
        # A text much longer than the training texts has shrunken margins, which the biases would
        # outvote. It is scaled back up, and centroids, which have no bias, get more say.
        excess = np.maximum(1, documents.counts.getnnz(axis=1) / self.usual_terms)
        views[0] = diags(np.sqrt(excess), format="csr", dtype=np.float32) @ views[0]
        for_long = np.pad(
            [FOR_LONG_TEXTS.get(key, 0) for key in PRIOR], (0, len(self.weights) - len(PRIOR))
        )

        def rank(rows: np.ndarray) -> hbench.Ranking:
            classes, opinions = consult(self.panels, [each[rows] for each in views])
            weights = self.weights + np.outer(1 - 1 / excess[rows], for_long)
            return kernels.best(classes, np.einsum("dco,do->dc", opinions, weights), kernels.RANKED)

        return kernels.in_batches(np.arange(len(documents)), _NUMBERS_PER_DOCUMENT, rank)


def consult(
    panels: Sequence[Panel], views: Sequence[hbench.Vectors]
) -> tuple[np.ndarray, np.ndarray]:
    """Each document's proposed classes, padded with -1, and every panel's opinions of them."""
    hearings = [panel.hear(vectors) for panel, vectors in zip(panels, views, strict=True)]
    classes = kernels.distinct(np.hstack([each.proposals() for each in hearings]).astype(np.int32))
    classes = -np.sort(-classes)[:, : (classes >= 0).sum(axis=1).max()]
    tables = (each.opinions(classes) for each in hearings)
    return classes, np.stack([table[key] for table in tables for key in PRIOR], axis=2, dtype="f4")


def _held_out(labels: np.ndarray, most: int, seed: int) -> np.ndarray:
    """Each class keeps a document."""
    order = np.random.default_rng(seed).permutation(len(labels))
    spare = np.delete(order, np.unique(labels[order], return_index=True)[1])
    return spare[: min(most, int(_HELD_OUT_SHARE * len(labels)))]


@hbench.hookimpl
def hbench_classifiers() -> dict[str, type]:
    return {"blend": Blend}
