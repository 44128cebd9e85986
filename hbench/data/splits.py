"""Making the held-out splits that a data set lacks."""

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from hashlib import sha256
from itertools import pairwise

import numpy as np

from hbench.contract import Dataset, Documents, Split
from hbench.errors import UsageError
from hbench.labels import Labels, are_sets, label_matrix, label_pairs
from hbench.taxonomy import Taxonomy

TEST_SHARE = 0.2
VALIDATION_SHARE = 0.125  # Of what is left, which makes a lone file 70/10/20.
_DOCUMENTS_PER_BATCH = 5000
_LOWER_CASE = bytes(range(256)).lower()


@dataclass(frozen=True, eq=False)
class _Digested(Split):
    """Keeps its documents' digests, which are slow to make."""

    digests: np.ndarray


def all_splits(dataset: Dataset, with_validation: bool = False) -> dict[str, Split]:
    """The given splits, or three made from a lone one. Train comes first."""
    splits = dict(dataset.splits)
    if not len(splits["train"]):
        return splits
    lone = len(splits) == 1
    if lone:
        splits["train"], splits["test"] = hold_out(splits["train"], dataset.taxonomy, TEST_SHARE)
    if lone or (with_validation and "validation" not in splits):
        parts = hold_out(splits["train"], dataset.taxonomy, VALIDATION_SHARE)
        splits["train"], splits["validation"] = parts
    return {name: splits[name] for name in Dataset.SPLITS if name in splits}


def splits_of_a_run(dataset: Dataset, split: str) -> dict[str, Split]:
    """Train and the scored split; for test, also what validation holds that test does not."""
    splits = all_splits(dataset, with_validation=split == "validation")
    if not len(splits["train"]):
        raise UsageError("A taxonomy alone has no labelled text to score on. Pass --dataset.")
    if split not in splits:
        raise UsageError(
            "This data set has no test labels (LSHTC's large sets hide theirs as 0). "
            "Pass --split validation."
        )
    used = {"train": splits["train"], split: _not_empty(splits[split], split)}
    if split == "test" and (held := splits.get("validation")):
        copied = np.isin(document_digests(held), document_digests(used["test"]))
        used |= {} if copied.all() else {"validation": held[np.flatnonzero(~copied)]}
    return used


def _not_empty(part: Split, split: str) -> Split:
    if not len(part):
        raise UsageError(
            f"There are too few documents to hold out a {split} split: each class keeps one for "
            "training. Add documents, or give a folder with your own splits."
        )
    return part


def hold_out(split: Split, taxonomy: Taxonomy, share: float) -> tuple[Split, Split]:
    """Take about `share` of each class. Copies stay together and each class keeps a document.

    A document with several labels counts under its rarest. Hashes stand in for random numbers, so
    neither part depends on the order of the rows.
    """
    salt = f"{share}".encode()
    unsalted = document_digests(split)
    digests = unsalted * (_digests([b""], salt) | 1)  # Another share draws in another order.
    strata = rarest_labels(split.labels)
    rows, nodes = label_pairs(split.labels)
    lowest = np.full(len(taxonomy), np.iinfo(np.uint64).max, np.uint64)
    np.minimum.at(lowest, nodes, digests[rows])
    order = np.lexsort((label_digests(split.labels), digests, strata))
    labels, digests = strata[order], digests[order]
    classes, starts, sizes = np.unique(labels, return_index=True, return_counts=True)
    # Rounding each class's quota up or down by lot gives small classes their share on average.
    lots = class_lots(taxonomy, classes, salt)
    quotas = np.floor(sizes * share + lots)
    from_end = np.repeat(starts + sizes, sizes) - np.arange(len(labels))
    chosen = from_end <= np.repeat(quotas, sizes)
    _, first_copy, copy_of = np.unique(digests, return_index=True, return_inverse=True)
    held = chosen[first_copy][copy_of] & ~np.isin(digests, lowest)
    first, second = (
        _Digested(**vars(split[rows]), digests=unsalted[rows])
        for rows in (order[~held], order[held])
    )
    return first, second


def rarest_labels(labels: Labels) -> np.ndarray:
    """Each document's, or -1 where it has none."""
    if not are_sets(labels):
        return labels
    rows, nodes = label_pairs(labels)
    order = np.lexsort((nodes, np.bincount(nodes)[nodes], rows))
    labelled = np.diff(labels.indptr) > 0
    rarest = np.full(len(labelled), -1)
    rarest[labelled] = nodes[order][labels.indptr[:-1][labelled]]
    return rarest


def label_digests(labels: Labels) -> np.ndarray:
    """A number for each document, equal for those with the same labels."""
    if not are_sets(labels):
        return labels
    return _digests(_rows_as_bytes(labels.indices.astype("<i4"), labels.indptr))


def merge_copies(split: Split, nodes: int) -> Split:
    """One document for all the copies of a text, in the first's place, with all their labels."""
    from scipy.sparse import csr_matrix  # Slow to import, and needless on a cache hit.

    firsts, merged = np.unique(first_copies(split), return_inverse=True)
    members = csr_matrix((np.ones(len(split), np.float32), (merged, np.arange(len(split)))))
    labels = (members @ label_matrix(split.labels, nodes)).sign().sorted_indices()
    documents = split[firsts].documents
    if isinstance(documents, list):  # Of several spellings, the same one in any row order.
        for row, text in zip(merged.tolist(), split.documents, strict=True):  # type: ignore[arg-type]
            documents[row] = min(documents[row], text)
    return Split(documents, labels)


def class_lots(taxonomy: Taxonomy, classes: np.ndarray, salt: bytes) -> np.ndarray:
    """A number from 0 to 1 for each class, which depends only on its path."""
    return _digests((taxonomy.label(node).encode() for node in classes), salt) / 2.0**64


def document_digests(split: Split) -> np.ndarray:
    """A number for each document, equal for copies. Letter case and spacing do not count."""
    if isinstance(split, _Digested):
        return split.digests
    documents = split.documents
    if isinstance(documents, Documents):
        return _digests(_terms_as_bytes(documents))
    return _digests(map(_folded, documents))


def first_copies(split: Split) -> np.ndarray:
    """For each document, the position of the first that is a copy of it, or else its own."""
    _, firsts, copy_of = np.unique(document_digests(split), return_index=True, return_inverse=True)
    return firsts[copy_of].astype(np.int32)


def _terms_as_bytes(documents: Documents) -> Iterator[bytes]:
    for start in range(0, len(documents), _DOCUMENTS_PER_BATCH):
        counts = documents.counts[start : start + _DOCUMENTS_PER_BATCH]
        counts.sort_indices()
        pairs = np.empty((counts.nnz, 2), "<f8")
        pairs[:, 0], pairs[:, 1] = counts.indices, counts.data
        yield from _rows_as_bytes(pairs, counts.indptr)


def _rows_as_bytes(entries: np.ndarray, ends: np.ndarray) -> Iterator[bytes]:
    content, places = entries.tobytes(), ends.astype(np.int64) * entries.strides[0]
    return (content[start:stop] for start, stop in pairwise(places.tolist()))


def _folded(text: str) -> bytes:
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).lower().replace("\xa0", "")
    return text.encode().translate(_LOWER_CASE, b" \t\n\r")


def _digests(items: Iterable[bytes], salt: bytes = b"") -> np.ndarray:
    joined = b"".join(sha256(salt + item).digest()[:8] for item in items)
    return np.frombuffer(joined, "<u8")
