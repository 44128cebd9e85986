"""Hashes of the content that a score depends on, whatever files it came from."""

import json
from collections.abc import Iterator, Sequence
from hashlib import sha256
from itertools import chain
from typing import Any

import numpy as np

from hbench.contract import Dataset, Documents, Split
from hbench.labels import Labels, are_sets

_NUMBERS_PER_BATCH = 2**16


def fingerprint_of(dataset: Dataset, split: str, train: Split, scored: Split) -> str:
    """Sets, titles and extra edges add to it only where there are any, so older ones hold."""
    taxonomy = dataset.taxonomy
    content = [
        [json.dumps([split, taxonomy.names]).encode()],
        _numbers(taxonomy.parents),
        *(_labels(each.labels) for each in (train, scored)),
        *map(_documents, (train.documents, scored.documents, dataset.descriptions)),
    ]
    if taxonomy.has_titles or not taxonomy.is_tree:
        content += [_documents(taxonomy.titles), _numbers(taxonomy.extra_edges.ravel())]
    return _hash(*content)


def split_hash(split: Split) -> str:
    return _hash(_labels(split.labels), _documents(split.documents))


def _hash(*content: Any) -> str:
    digest = sha256()
    for piece in chain(*content):
        digest.update(piece)
    return digest.hexdigest()[:32]


def _numbers(*arrays: np.ndarray) -> Iterator[Any]:
    for array in arrays:
        yield f"{len(array)}:".encode()
        for start in range(0, len(array), _NUMBERS_PER_BATCH):
            yield array[start : start + _NUMBERS_PER_BATCH].astype("<f8").data


def _labels(labels: Labels) -> Iterator[Any]:
    return _numbers(labels.indptr, labels.indices) if are_sets(labels) else _numbers(labels)


def _documents(documents: Sequence[str] | Documents | None) -> Iterator[Any]:
    if isinstance(documents, Documents):
        counts = documents.counts
        counts = counts if counts.has_sorted_indices else counts.sorted_indices()
        yield from _numbers(counts.indptr, counts.indices, counts.data)
        documents = documents.texts
    yield from (f"{len(text)}:{text}".encode() for text in documents or ())
