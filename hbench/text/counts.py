"""Term counts over a vocabulary that only training data decides."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from typing import Any, TypeVar

import numpy as np
from scipy.sparse import csr_matrix, vstack

from hbench.contract import Documents
from hbench.text.tokens import spaced, terms_of

T = TypeVar("T")
_TEXTS_PER_CHUNK = 6_000
_THREADS = 2


def count_terms(*collections: Sequence[str]) -> list[Documents]:
    """Count each collection of texts, over one vocabulary of all their terms."""
    import pyarrow  # Slow to import, and a worker that is handed counts does not need it.

    pieces: defaultdict[bytes, int] = defaultdict(count().__next__)
    cut: list[list[tuple[np.ndarray, np.ndarray]]] = [[] for _ in collections]
    with ThreadPoolExecutor(_THREADS) as pool:
        for texts, chunks in zip(collections, cut, strict=True):
            starts = range(0, max(len(texts), 1), _TEXTS_PER_CHUNK)
            for found, codes, ends in pool.map(
                _pieces, (texts[a : a + _TEXTS_PER_CHUNK] for a in starts)
            ):
                columns = np.fromiter(map(pieces.__getitem__, found), np.int32, len(found))
                chunks.append((columns[codes], ends))
    pyarrow.default_memory_pool().release_unused()
    # The slow step sees each distinct piece only once.
    [terms_in_piece], vocabulary = count_items([list(pieces)], terms_of)

    def terms_in(chunk: tuple[np.ndarray, np.ndarray]) -> csr_matrix:
        return _occurrences(*chunk, len(pieces)) @ terms_in_piece

    def counted(chunks: list[tuple[np.ndarray, np.ndarray]]) -> csr_matrix:
        with ThreadPoolExecutor(_THREADS) as pool:
            parts = list(pool.map(terms_in, chunks))
        chunks.clear()
        return vstack(parts, format="csr")

    return [
        Documents(counted(chunks), vocabulary, texts)
        for chunks, texts in zip(cut, collections, strict=True)
    ]


def _pieces(texts: Sequence[str]) -> tuple[list[bytes], np.ndarray, np.ndarray]:
    """The distinct pieces, which of them each occurrence is, and where each text's end.

    Arrow does this several times as fast as a dict. Its buffers are used directly, because its
    converters import pandas.
    """
    import pyarrow.compute

    rows = list(map(spaced, texts))
    offsets = np.cumsum([0, *map(len, rows)], dtype=np.int64)  # NumPy 1 on Windows has 32 bits.
    buffers = [None, *map(pyarrow.py_buffer, (offsets, b"".join(rows)))]
    column = pyarrow.Array.from_buffers(pyarrow.large_string(), len(rows), buffers)
    lists = pyarrow.compute.ascii_split_whitespace(column)
    coded = lists.values.dictionary_encode()
    codes, ends = (
        np.frombuffer(each.buffers()[1] or b"", np.int32, len(each))
        for each in (coded.indices, lists.offsets)
    )
    return coded.dictionary.view(pyarrow.large_binary()).to_pylist(), codes, ends.copy()


def count_items(
    collections: Iterable[Sequence[T]], cut: Callable[[T], Iterable[Hashable]]
) -> tuple[list[csr_matrix], list[Any]]:
    """A matrix for each collection, and its columns' items. An entry stands for one occurrence."""
    columns: defaultdict[Hashable, int] = defaultdict(count().__next__)
    parts = []
    for collection in collections:
        items, ends = array("i"), [0]
        for member in collection:
            items.extend(map(columns.__getitem__, cut(member)))
            ends.append(len(items))
        parts.append((np.asarray(items), np.array(ends)))
    return [_occurrences(items, ends, len(columns)) for items, ends in parts], list(columns)


def _occurrences(columns: np.ndarray, ends: np.ndarray, width: int) -> csr_matrix:
    return csr_matrix((np.ones(len(columns), np.float32), columns, ends), (len(ends) - 1, width))


def keep_training_terms(training: Sequence[Documents], *others: Documents) -> list[Documents]:
    """Cut a shared vocabulary down to the terms in `training`, commonest first.

    That order keeps the weights which every document touches close together in memory.
    """
    terms = training[0].vocabulary
    frequency = np.sum([document_frequency(part.counts) for part in training], axis=0)
    alphabetical = np.array(sorted(np.flatnonzero(frequency).tolist(), key=terms.__getitem__), int)
    kept = alphabetical[np.argsort(-frequency[alphabetical], kind="stable")]
    vocabulary = [terms[column] for column in kept.tolist()]
    parts = [*training, *others]
    with ThreadPoolExecutor(_THREADS) as pool:
        narrowed = pool.map(lambda part: _columns(part.counts, kept), parts)
        return [
            Documents(c, vocabulary, part.texts) for c, part in zip(narrowed, parts, strict=True)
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
