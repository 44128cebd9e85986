"""Making the held-out splits that a data set lacks."""

import unicodedata
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from itertools import pairwise

import numpy as np

from hbench.contract import Dataset, Documents, Split
from hbench.errors import UsageError
from hbench.taxonomy import Taxonomy

TEST_SHARE = 0.2
VALIDATION_SHARE = 0.125  # Of what is left, which makes a lone file 70/10/20.


def train_and_scored(dataset: Dataset, split: str) -> tuple[Split, Split]:
    """The split to learn from and the one to score. Given splits are kept as they are."""
    splits = dict(dataset.splits)
    lone = len(splits) == 1
    if lone:
        splits["train"], splits["test"] = hold_out(splits["train"], dataset.taxonomy, TEST_SHARE)
    if lone or (split == "validation" and split not in splits):
        parts = hold_out(splits["train"], dataset.taxonomy, VALIDATION_SHARE)
        splits["train"], splits["validation"] = parts
    if split not in splits:
        raise UsageError(
            "This data set has no test labels (LSHTC's large sets hide theirs as 0). "
            "Pass --split validation."
        )
    if not len(splits[split]):
        raise UsageError(
            f"There are too few documents to hold out a {split} split: each class keeps one for "
            "training. Add documents, or give a folder with your own splits."
        )
    return splits["train"], splits[split]


def hold_out(split: Split, taxonomy: Taxonomy, share: float) -> tuple[Split, Split]:
    """Take about `share` of each class. Copies stay together and each class keeps a document.

    Hashes stand in for random numbers, so neither part depends on the order of the rows.
    """
    salt = f"{share}".encode()
    digests = document_digests(split.documents, salt)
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
    return split[order[~held]], split[order[held]]


def class_lots(taxonomy: Taxonomy, classes: np.ndarray, salt: bytes) -> np.ndarray:
    """A number from 0 to 1 for each class, which depends only on its path."""
    return _digests((taxonomy.label(node).encode() for node in classes), salt) / 2.0**64


def document_digests(documents: Sequence[str] | Documents, salt: bytes = b"") -> np.ndarray:
    """A number for each document, equal for copies. Letter case and spacing do not count."""
    if isinstance(documents, Documents):
        counts = documents.counts.sorted_indices()
        pairs = np.column_stack([counts.indices, counts.data]).astype("<f8")
        return _digests((pairs[a:b].tobytes() for a, b in pairwise(counts.indptr)), salt)
    folded = (unicodedata.normalize("NFKC", text).casefold() for text in documents)
    return _digests((" ".join(text.split()).encode() for text in folded), salt)


def _digests(items: Iterable[bytes], salt: bytes) -> np.ndarray:
    joined = b"".join(blake2b(item, digest_size=8, salt=salt).digest() for item in items)
    return np.frombuffer(joined, "<u8")
