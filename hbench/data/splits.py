"""Making the held-out splits that a data set lacks."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import sha256
from itertools import pairwise

import numpy as np

from hbench.contract import Dataset, Documents, Split
from hbench.errors import UsageError
from hbench.taxonomy import Taxonomy

TEST_SHARE = 0.2
VALIDATION_SHARE = 0.125  # Of what is left, which makes a lone file 70/10/20.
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


def train_and_scored(dataset: Dataset, split: str) -> tuple[Split, Split]:
    splits = all_splits(dataset, with_validation=split == "validation")
    if not len(splits["train"]):
        raise UsageError("A taxonomy alone has no labelled text to score on. Pass --dataset.")
    if split not in splits:
        raise UsageError(
            "This data set has no test labels (LSHTC's large sets hide theirs as 0). "
            "Pass --split validation."
        )
    return splits["train"], _not_empty(splits[split], split)


def _not_empty(part: Split, split: str) -> Split:
    if not len(part):
        raise UsageError(
            f"There are too few documents to hold out a {split} split: each class keeps one for "
            "training. Add documents, or give a folder with your own splits."
        )
    return part


def hold_out(split: Split, taxonomy: Taxonomy, share: float) -> tuple[Split, Split]:
    """Take about `share` of each class. Copies stay together and each class keeps a document.

    Hashes stand in for random numbers, so neither part depends on the order of the rows.
    """
    salt = f"{share}".encode()
    unsalted = document_digests(split)
    digests = unsalted * (_digests([b""], salt) | 1)  # Another share draws in another order.
    order = np.lexsort((digests, split.labels))
    labels, digests = split.labels[order], digests[order]
    classes, starts, sizes = np.unique(labels, return_index=True, return_counts=True)
    # Rounding each class's quota up or down by lot gives small classes their share on average.
    lots = class_lots(taxonomy, classes, salt)
    quotas = np.floor(sizes * share + lots)
    from_end = np.repeat(starts + sizes, sizes) - np.arange(len(labels))
    chosen = from_end <= np.repeat(quotas, sizes)
    _, first_copy, copy_of = np.unique(digests, return_index=True, return_inverse=True)
    held = chosen[first_copy][copy_of] & ~np.isin(digests, digests[starts])
    first, second = (
        _Digested(**vars(split[rows]), digests=unsalted[rows])
        for rows in (order[~held], order[held])
    )
    return first, second


def class_lots(taxonomy: Taxonomy, classes: np.ndarray, salt: bytes) -> np.ndarray:
    """A number from 0 to 1 for each class, which depends only on its path."""
    return _digests((taxonomy.label(node).encode() for node in classes), salt) / 2.0**64


def document_digests(split: Split) -> np.ndarray:
    """A number for each document, equal for copies. Letter case and spacing do not count."""
    if isinstance(split, _Digested):
        return split.digests
    documents = split.documents
    if isinstance(documents, Documents):
        counts = documents.counts.sorted_indices()
        pairs = np.column_stack([counts.indices, counts.data]).astype("<f8")
        return _digests((pairs[a:b].tobytes() for a, b in pairwise(counts.indptr)))
    return _digests(map(_folded, documents))


def first_copies(split: Split) -> np.ndarray:
    """For each document, the position of the first that is a copy of it, or else its own."""
    _, firsts, copy_of = np.unique(document_digests(split), return_index=True, return_inverse=True)
    return firsts[copy_of].astype(np.int32)


def _folded(text: str) -> bytes:
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).lower().replace("\xa0", "")
    return text.encode().translate(_LOWER_CASE, b" \t\n\r")


def _digests(items: Iterable[bytes], salt: bytes = b"") -> np.ndarray:
    joined = b"".join(sha256(salt + item).digest()[:8] for item in items)
    return np.frombuffer(joined, "<u8")
