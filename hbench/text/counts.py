"""Term counts over a vocabulary that only training data decides."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import accumulate, count, repeat
from typing import Any, TypeVar

import numpy as np
from scipy.sparse import csr_matrix, vstack

from hbench.contract import Documents
from hbench.matrices import matrix_of
from hbench.text.tokens import spaced, terms_of
from hbench.threads import in_threads

T = TypeVar("T")
_TEXTS_PER_CHUNK = 6_000
_THREADS = 2
_FEW_PIECES = 1_000


def count_terms(*collections: Sequence[str]) -> list[Documents]:
    """Count each collection of texts, over one vocabulary of all their terms."""
    import pyarrow  # Slow to import, and a worker that is handed counts does not need it.

    pieces: defaultdict[bytes, int] = defaultdict(count().__next__)
    cut: list[list[tuple[np.ndarray, np.ndarray]]] = [[] for _ in collections]
    for texts, chunks in zip(collections, cut, strict=True):
        starts = range(0, max(len(texts), 1), _TEXTS_PER_CHUNK)
        groups = [texts[start : start + _TEXTS_PER_CHUNK] for start in starts]
        for found, codes, ends in in_threads(_pieces, groups, _THREADS):
            columns = np.fromiter(map(pieces.__getitem__, found), np.int32, len(found))
            chunks.append((columns[codes], ends))
    if len(pieces) > _FEW_PIECES:
        pyarrow.default_memory_pool().release_unused()
    # The slow step sees each distinct piece only once.
    [terms_in_piece], vocabulary = count_items([list(pieces)], terms_of)

    def terms_in(chunk: tuple[np.ndarray, np.ndarray]) -> csr_matrix:
        return _occurrences(*chunk, len(pieces)) @ terms_in_piece

    def counted(chunks: list[tuple[np.ndarray, np.ndarray]]) -> csr_matrix:
        parts = list(in_threads(terms_in, chunks, _THREADS))
        chunks.clear()
        return vstack(parts, format="csr") if len(parts) > 1 else parts[0]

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
    offsets = np.fromiter(accumulate(map(len, rows), initial=0), np.int64, len(rows) + 1)
    buffers = [None, *map(pyarrow.py_buffer, (offsets, b"".join(rows)))]
    column = pyarrow.Array.from_buffers(pyarrow.large_string(), len(rows), buffers)
    lists = pyarrow.compute.call_function("ascii_split_whitespace", [column])
    coded = pyarrow.compute.call_function("dictionary_encode", [lists.values])
    codes = np.frombuffer(coded.buffers()[1] or b"", np.int32, len(coded))
    ends = np.frombuffer(lists.buffers()[1], np.int32, len(rows) + 1).copy()
    return coded.dictionary.view(pyarrow.large_binary()).to_pylist(), codes, ends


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
    return matrix_of(np.ones(len(columns), np.float32), columns, ends, width)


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
    narrowed = in_threads(lambda part: _columns(part.counts, kept), parts, _THREADS)
    return [Documents(c, vocabulary, part.texts) for c, part in zip(narrowed, parts, strict=True)]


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
        terms, given = documents.vocabulary, documents.counts.tocsr()
        column_of = np.fromiter(map(self._columns.get, terms, repeat(-1)), np.int32, len(terms))
        columns = column_of[given.indices]
        [kept] = ((columns >= 0) & (given.data != 0)).nonzero()
        values = given.data[kept].astype(np.promote_types(given.dtype, np.float32), copy=False)
        counts = matrix_of(values, columns[kept], kept.searchsorted(given.indptr), len(self.terms))
        counts.sum_duplicates()
        return Documents(counts, self.terms, documents.texts)


def _columns(counts: csr_matrix, kept: np.ndarray) -> csr_matrix:
    narrowed = csr_matrix(counts[:, kept], dtype=np.float32)
    narrowed.sort_indices()
    return narrowed
