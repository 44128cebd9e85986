"""What the adapters share."""

import pickle
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

import hbench


class Weighted:
    """The documents and weighting that hbench's own methods get, and classes numbered from 0."""

    def prepare(self, task: hbench.Task) -> tuple[Any, np.ndarray]:
        task = hbench.with_descriptions(task)
        self.threads = task.threads
        self.weighting = hbench.SublinearTfidf()
        self.classes, numbers = np.unique(task.labels, return_inverse=True)
        return self.weighting.fit_transform(task.documents.counts), numbers

    def ranking(self, rows: Sequence[Iterable[tuple[int, float]]]) -> hbench.Ranking:
        """From each document's (class number, score) pairs."""
        nodes, scores = (
            np.full((len(rows), hbench.RANKED), -1),
            np.zeros((len(rows), hbench.RANKED)),
        )
        nodes[:, 0] = self.classes[0]  # For a document that gets no answer.
        for row, pairs in enumerate(rows):
            for place, (number, score) in enumerate(sorted(pairs, key=lambda pair: -pair[1])):
                nodes[row, place], scores[row, place] = self.classes[number], score
        return hbench.Ranking(nodes, scores)

    def sorted_ranking(self, found: Any) -> hbench.Ranking:
        """From a CSR matrix of scores whose rows are stored best first."""
        nodes, scores = (
            np.full((found.shape[0], hbench.RANKED), -1),
            np.zeros((found.shape[0], hbench.RANKED)),
        )
        nodes[:, 0] = self.classes[0]
        filled = np.arange(hbench.RANKED) < np.diff(found.indptr)[:, None]
        nodes[filled], scores[filled] = self.classes[found.indices], found.data
        return hbench.Ranking(nodes, scores)


class Peer(Weighted):
    """One with a native model that pickle cannot hold."""

    model: Any

    def save(self, folder: Path) -> None:
        self.save_model(str(folder / "native"))
        rest = {name: value for name, value in vars(self).items() if name != "model"}
        (folder / "rest").write_bytes(pickle.dumps(rest))

    @classmethod
    def load(cls, folder: Path) -> Self:
        self = cls()
        vars(self).update(pickle.loads((folder / "rest").read_bytes()))
        self.model = self.load_model(str(folder / "native"))
        return self

    def save_model(self, path: str) -> None:
        self.model.save(path)

    def load_model(self, path: str) -> Any:
        raise NotImplementedError
