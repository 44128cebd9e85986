"""The documents that a model's confidences are learned on. A given test split is never used."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hbench.contract import Dataset, Documents, Split
from hbench.data.splits import document_digests, rarest_labels
from hbench.errors import UsageError
from hbench.labels import are_sets, joined_labels
from hbench.taxonomy import Taxonomy

_FOLDS = 5
_ENOUGH_HELD_OUT = 4000
_PHRASE_WORDS, _SHARED_WORDS = 3, 0.5


class Fold(NamedTuple):
    kept: Dataset
    """With only a training split."""
    held: Split


def calibration_folds(dataset: Dataset) -> Iterator[Fold]:
    """The validation split, or else fifths until enough has been held out."""
    train = dataset.splits["train"]
    if not len(train):
        yield _phrases_of_class_texts(dataset)
        return
    if "validation" in dataset.splits:
        yield Fold(replace(dataset, splits={"train": train}), dataset.splits["validation"])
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
            kept, held = (train[np.flatnonzero(rows)] for rows in (folds != fold, folds == fold))
            yield Fold(replace(dataset, splits={"train": kept}), held)
            held_out += len(held)


def all_but_test(dataset: Dataset) -> Dataset:
    """As one training split. Without documents, a class that has no other text has its name."""
    train, held = dataset.splits["train"], dataset.splits.get("validation")
    if not len(train) and not isinstance(train.documents, Documents):
        names, given = dataset.taxonomy.names, dataset.descriptions or [""] * len(dataset.taxonomy)
        texts = zip(dataset.class_texts, given, names, strict=True)  # type: ignore[arg-type]
        return replace(dataset, descriptions=[own if text else name for text, own, name in texts])
    if held is not None:
        labels = joined_labels([train.labels, held.labels])
        if isinstance(train.documents, Documents) and isinstance(held.documents, Documents):
            train = Split(train.documents.joined(held.documents), labels)
        else:
            train = Split([*train.documents, *held.documents], labels)  # type: ignore[misc]
    return replace(dataset, splits={"train": train})


def _phrases_of_class_texts(dataset: Dataset) -> Fold:
    """With no documents, a few words of a leaf's text stand in for one.

    A real document shares only some words with its class's text, so the text loses the others.
    """
    tree, texts = dataset.taxonomy, list(all_but_test(dataset).class_texts)
    rng = np.random.default_rng(0)
    phrases: dict[int, str] = {}
    for leaf in rng.permutation(tree.leaves).tolist():
        words = texts[leaf].split()
        if len(phrases) < _ENOUGH_HELD_OUT and len(words) > 1:
            size = min(_PHRASE_WORDS, len(words))
            start = rng.integers(len(words) - size + 1)
            phrase = words[start : start + size]
            shared = [word for word in phrase if rng.random() >= 1 - _SHARED_WORDS]
            phrases[leaf] = " ".join(phrase)
            texts[leaf] = " ".join(words[:start] + shared + words[start + size :] or words[:1])
    if not phrases or isinstance(dataset.splits["train"].documents, Documents):
        raise UsageError(
            "Without documents, confidences are learned from the classes' titles and descriptions, "
            "and none has two words. Add descriptions, or pass --dataset."
        )
    # Methods read names and titles too, which would give the phrases away.
    nameless = Taxonomy(tuple(map(str, range(len(tree)))), tree.parents, (), tree.extra_edges)
    held = Split(list(phrases.values()), np.array(list(phrases), np.int32))
    return Fold(replace(dataset, taxonomy=nameless, descriptions=texts), held)


def _fold_numbers(split: Split) -> np.ndarray:
    """Each class is dealt out evenly, and copies stay together. Row order plays no part.

    A class that would fall wholly in one fold gets -1, so that every fit knows every class. That
    is not done for sets, where it might leave nothing to hold out.
    """
    digests, strata = document_digests(split), rarest_labels(split.labels)
    order = np.lexsort((digests, strata))
    distinct, firsts = np.unique(digests[order], return_index=True)
    copy_of = np.searchsorted(distinct, digests)
    folds = np.argsort(np.argsort(firsts)) % _FOLDS
    classes = strata.astype(np.int64) * (not are_sets(split.labels))
    pairs = np.unique(classes * _FOLDS + folds[copy_of])
    alone = np.bincount(pairs // _FOLDS)[classes] == 1
    folds[copy_of[alone]] = -1
    return np.asarray(folds[copy_of])
