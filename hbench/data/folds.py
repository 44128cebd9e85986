"""The documents that a model's confidences are learned on. A given test split is never used."""

from collections.abc import Iterator

import numpy as np

from hbench.contract import Dataset, Documents, Split
from hbench.data.splits import document_digests
from hbench.errors import UsageError

_FOLDS = 5
_ENOUGH_HELD_OUT = 4000


def calibration_folds(dataset: Dataset) -> Iterator[tuple[Split, Split]]:
    """Training and held-out parts: those given, or else fifths until enough has been held out."""
    train = dataset.splits["train"]
    if "validation" in dataset.splits:
        yield train, dataset.splits["validation"]
        return
    folds = _fold_numbers(train)
    if (folds < 0).all():
        raise UsageError(
            "There are too few documents to hold out any for the confidences: each class keeps one "
            "for training. Add documents, or give a folder with your own validation split."
        )
    held_out = 0
    for fold in np.unique(folds[folds >= 0]):
        if held_out < _ENOUGH_HELD_OUT:
            yield train[np.flatnonzero(folds != fold)], train[np.flatnonzero(folds == fold)]
            held_out += (folds == fold).sum()


def all_but_test(dataset: Dataset) -> Split:
    train, held = dataset.splits["train"], dataset.splits.get("validation")
    if held is None:
        return train
    labels = np.concatenate([train.labels, held.labels])
    if isinstance(train.documents, Documents) and isinstance(held.documents, Documents):
        return Split(train.documents.joined(held.documents), labels)
    return Split([*train.documents, *held.documents], labels)  # type: ignore[misc]


def _fold_numbers(split: Split) -> np.ndarray:
    """Each class is dealt out evenly, and copies stay together. Row order plays no part.

    A class that would fall wholly in one fold gets -1, so that every fit knows every class.
    """
    digests = document_digests(split)
    order = np.lexsort((digests, split.labels))
    distinct, firsts = np.unique(digests[order], return_index=True)
    copy_of = np.searchsorted(distinct, digests)
    folds = np.argsort(np.argsort(firsts)) % _FOLDS
    pairs = np.unique(split.labels.astype(np.int64) * _FOLDS + folds[copy_of])
    alone = np.bincount(pairs // _FOLDS)[split.labels] == 1
    folds[copy_of[alone]] = -1
    return np.asarray(folds[copy_of])
