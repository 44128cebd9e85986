"""What the adapters share."""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np

import hbench


class Weighted:
    """The documents and weighting that hbench's own methods get, and classes numbered from 0."""

    multilabel = True
    depth = hbench.RANKED

    def examples(self, task: hbench.Task) -> tuple[hbench.Documents, Any]:
        """With a CSR matrix (documents, classes) of their labels."""
        task = hbench.with_descriptions(task)
        self.threads, self.depth = task.threads, task.depth
        self.classes = np.unique(task.label_matrix.indices)
        return task.documents, task.label_matrix[:, self.classes]

    def prepare(self, task: hbench.Task) -> tuple[Any, Any]:
        """As `examples`, with the documents' vectors."""
        documents, labels = self.examples(task)
        self.weighting = hbench.SublinearTfidf()
        return self.weighting.fit_transform(documents.counts), labels

    def ranking(self, rows: Sequence[Iterable[tuple[int, float]]]) -> hbench.Ranking:
        """From each document's (class number, score) pairs."""
        nodes, scores = self._blank(len(rows))
        for row, pairs in enumerate(rows):
            best = sorted(pairs, key=lambda pair: -pair[1])[: self.depth]
            for place, (number, score) in enumerate(best):
                nodes[row, place], scores[row, place] = self.classes[number], score
        return hbench.Ranking(nodes, scores)

    def sorted_ranking(self, found: Any) -> hbench.Ranking:
        """From a CSR matrix of scores whose rows are stored best first."""
        nodes, scores = self._blank(found.shape[0])
        filled = np.arange(self.depth) < np.diff(found.indptr)[:, None]
        nodes[filled], scores[filled] = self.classes[found.indices], found.data
        return hbench.Ranking(nodes, scores)

    def _blank(self, documents: int) -> hbench.Ranking:
        nodes = np.full((documents, self.depth), -1)
        nodes[:, 0] = self.classes[0]  # For a document that gets no answer.
        return hbench.Ranking(nodes, np.zeros(nodes.shape))


def by_row(matrix: Any, entries: list[Any]) -> Iterator[list[Any]]:
    """`entries` has an item for each that the CSR matrix stores."""
    return (entries[start:stop] for start, stop in pairwise(matrix.indptr.tolist()))


def pairs_by_row(matrix: Any) -> Iterator[list[tuple[int, float]]]:
    return by_row(matrix, list(zip(matrix.indices.tolist(), matrix.data.tolist(), strict=True)))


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
