"""Term counts over a vocabulary that only training data decides."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import chain, count
from typing import Any, TypeVar

import numpy as np
from scipy.sparse import csr_matrix

from hbench.contract import Documents
from hbench.text.tokens import pieces, terms_of

T = TypeVar("T")
_TEXTS_PER_CHUNK = 500


def count_terms(*collections: Sequence[str]) -> list[Documents]:
    """Count each collection of texts, over one vocabulary of all their terms."""
    # Pieces are counted first, so that the slow step sees each distinct one only once.
    matrices, found = count_items(collections, pieces)
    [terms_in_piece], vocabulary = count_items([found], terms_of)
    return [Documents(matrices.pop(0) @ terms_in_piece, vocabulary, texts) for texts in collections]


def count_items(
    collections: Iterable[Sequence[T]], cut: Callable[[T], Sequence[Hashable]]
) -> tuple[list[csr_matrix], list[Any]]:
    """A matrix for each collection, and its columns' items. An entry stands for one occurrence."""
    columns: defaultdict[Hashable, int] = defaultdict(count().__next__)
    parts = []
    for collection in collections:
        lengths, chunks = [0], [np.empty(0, np.int32)]
        for start in range(0, len(collection), _TEXTS_PER_CHUNK):
            rows = list(map(cut, collection[start : start + _TEXTS_PER_CHUNK]))
            lengths += map(len, rows)
            chunks.append(
                np.fromiter(map(columns.__getitem__, chain.from_iterable(rows)), np.int32)
            )
        parts.append((np.concatenate(chunks), np.cumsum(lengths)))
    return [
        csr_matrix((np.ones(len(items), np.float32), items, ends), (len(ends) - 1, len(columns)))
        for items, ends in parts
    ], list(columns)


def keep_training_terms(training: Sequence[Documents], *others: Documents) -> list[Documents]:
    """Cut a shared vocabulary down to the terms in `training`, commonest first.

    That order keeps the weights which every document touches close together in memory.
    """
    terms = training[0].vocabulary
    frequency = np.sum([document_frequency(part.counts) for part in training], axis=0)
    alphabetical = np.array(sorted(np.flatnonzero(frequency).tolist(), key=terms.__getitem__), int)
    kept = alphabetical[np.argsort(-frequency[alphabetical], kind="stable")]
    vocabulary = [terms[column] for column in kept.tolist()]
    return [
        Documents(_columns(part.counts, kept), vocabulary, part.texts)
        for part in (*training, *others)
    ]


def document_frequency(counts: csr_matrix) -> np.ndarray:
    frequency = np.zeros(counts.shape[1], np.int64)
    np.add.at(frequency, counts.indices, 1)  # bincount would first copy them all to 64 bits.
    return frequency


class Vocabulary:
    """Fixed terms, for counting documents that were not there in training."""

    def __init__(self, terms: Sequence[str]) -> None:
        self.terms = terms
        self._columns = dict(zip(terms, count()))

    def recount(self, documents: Documents) -> Documents:
        """The same documents over these terms. Others are dropped."""
        columns = np.array([self._columns.get(term, -1) for term in documents.vocabulary], int)
        [rows] = np.nonzero(columns >= 0)
        shape = len(columns), len(self.terms)
        counts = documents.counts @ csr_matrix(
            (np.ones(len(rows), np.float32), (rows, columns[rows])), shape
        )
        counts.sort_indices()
        return Documents(counts, self.terms, documents.texts)


def _columns(counts: csr_matrix, kept: np.ndarray) -> csr_matrix:
    narrowed = csr_matrix(counts[:, kept], dtype=np.float32)
    narrowed.sort_indices()
    return narrowed
