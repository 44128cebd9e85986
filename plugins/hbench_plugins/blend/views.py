"""The vectors that `blend` looks at documents and class names through."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix, hstack

import hbench
from hbench import kernels

_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|_")


class _Run(NamedTuple):
    size: int
    of_words: bool
    min_df: int
    weight: float
    reach: int | None = None
    """How many of a text's characters it reads."""


# Word pairs, runs of four characters, and the opening words, which often say what a thing is.
_RUNS = (_Run(2, True, 1, 0.6), _Run(4, False, 2, 1.2), _Run(1, True, 2, 0.6, reach=50))


class Lexical:
    """TF-IDF of the terms and, given texts, of `_RUNS`. Each part is scaled by itself."""

    def fit(self, documents: hbench.Documents) -> csr_matrix:
        self.grams, counts = [], [documents.counts]
        for run, texts in self._texts(documents):
            grams, counted = kernels.Grams.fit(
                texts, run.size, of_words=run.of_words, min_df=run.min_df
            )
            self.grams.append(grams)
            counts.append(counted)
        self.weightings = list(map(kernels.TfIdf.fit, counts))
        return self._joined(counts)

    def transform(self, documents: hbench.Documents) -> csr_matrix:
        pairs = zip(self.grams, self._texts(documents), strict=False)
        return self._joined([documents.counts, *(grams(texts) for grams, (_, texts) in pairs)])

    @staticmethod
    def _texts(documents: hbench.Documents) -> list[tuple[_Run, list[str]]]:
        if documents.texts is None:
            return []
        texts = [t if t.isascii() else " ".join(hbench.tokenize(t)) for t in documents.texts]
        return [(run, [text[: run.reach] for text in texts]) for run in _RUNS]

    def _joined(self, counts: Sequence[csr_matrix]) -> csr_matrix:
        parts = [weigh(each) for weigh, each in zip(self.weightings, counts, strict=True)]
        weights = np.array([1, *(run.weight for run in _RUNS)][: len(parts)], np.float32)
        for part, weight in zip(parts, weights / np.linalg.norm(weights), strict=True):
            part.data *= weight
        return hstack(parts, format="csr") if len(parts) > 1 else parts[0]


class Semantic:
    """A vectoriser's output, made fit for cosines."""

    def __init__(self, vectorize: hbench.Vectorizer) -> None:
        self.vectorize = vectorize

    def fit(self, documents: hbench.Documents) -> hbench.Vectors:
        vectors = self.vectorize.transform(documents)
        self.centre = vectors.mean(axis=0) if isinstance(vectors, np.ndarray) else None
        return self._standard(vectors)

    def transform(self, documents: hbench.Documents) -> hbench.Vectors:
        return self._standard(self.vectorize.transform(documents))

    def _standard(self, vectors: hbench.Vectors) -> hbench.Vectors:
        return abs(vectors) if self.centre is None else kernels.unit_rows(vectors - self.centre)


def names_of(task: hbench.Task) -> hbench.Documents:
    """A document for each node. They are empty where the data has only counts."""
    vocabulary, shape = task.documents.vocabulary, task.descriptions.counts.shape
    if task.documents.texts is None:
        return hbench.Documents(csr_matrix(shape, dtype=np.float32), vocabulary)
    names = [_WORD_BREAK.sub(" ", name) for name in task.taxonomy.names]
    columns = dict(zip(vocabulary, range(len(vocabulary)), strict=True))
    found = [
        (node, columns[term])
        for node, name in enumerate(names)
        for term in hbench.tokenize(name)
        if term in columns
    ]
    places = np.array(found, int).reshape(-1, 2).T
    return hbench.Documents(
        csr_matrix((np.ones(len(found), np.float32), places), shape), vocabulary, names
    )
