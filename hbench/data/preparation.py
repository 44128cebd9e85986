"""Splitting, counting and fingerprinting a data set."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix

from hbench.contract import Dataset, Documents, Split
from hbench.data.archive import save_parts
from hbench.data.audit import check_terms, findings, unknown_terms
from hbench.data.fingerprints import fingerprint_of, split_hash
from hbench.data.problem import ANSWERS_FILE, QUESTIONS_FILE, TASK_FILE
from hbench.data.splits import first_copies, splits_of_a_run
from hbench.data.standards import recognise
from hbench.data.subsets import keep_classes
from hbench.labels import Labels, are_sets, class_sizes
from hbench.text.counts import count_terms, keep_training_terms


def prepare(
    name: str,
    dataset: Dataset,
    split: str,
    classes: int | None,
    folder: Path,
    files: Mapping[str, Path] | None = None,
) -> None:
    """Write the files of a `Problem` into `folder`. `files` are the data set's own."""
    standard = recognise(name, dataset, files)
    splits = splits_of_a_run(dataset, split)
    if classes is not None:
        whole = replace(dataset, splits=splits)
        dataset = keep_classes(whole, classes, needed=("train", split))
        splits, classes = dict(dataset.splits), None if dataset is whole else classes
    train, scored = splits["train"], splits.pop(split)
    validation = splits.get("validation", train[np.arange(0)])
    check_terms({"train": train, split: scored})
    documents, descriptions, held, questions = _counted(dataset, train, validation, scored)
    fingerprint = fingerprint_of(dataset, split, train, scored)
    # Files are often sorted by label, which a classifier must not be able to use.
    shuffle = np.random.default_rng(int(fingerprint, 16)).permutation(len(scored))
    counted = Split(documents, train.labels), Split(held, validation.labels)
    _save_task(folder / TASK_FILE, dataset, *counted, descriptions)
    save_parts(folder / QUESTIONS_FILE, documents=questions[shuffle])
    save_parts(
        folder / ANSWERS_FILE,
        fingerprint=fingerprint,
        split=split,
        classes=classes,
        standard=standard,
        truth=_stored(scored.labels),
        training_sizes=class_sizes(train.labels, len(dataset.taxonomy)),
        originals=first_copies(scored),
        shuffle=shuffle,
        has_texts=documents.texts is not None,
        findings=findings(dataset.taxonomy, {"train": train, split: scored}, about=[split])
        + unknown_terms(split, questions),
        note=dataset.note,
        validation=split_hash(validation),
        taxonomy=dataset.taxonomy.as_dict(),
    )


def prepare_task(dataset: Dataset, train: Split, file: Path) -> Sequence[str]:
    """Write only what fit is handed, with no validation split. Returns the vocabulary."""
    nothing = train[np.arange(0)]
    documents, descriptions, held = _counted(dataset, train, nothing)
    counted = Split(documents, train.labels), Split(held, nothing.labels)
    _save_task(file, dataset, *counted, descriptions)
    return documents.vocabulary


def _save_task(
    file: Path, dataset: Dataset, train: Split, validation: Split, descriptions: Documents
) -> None:
    save_parts(
        file,
        documents=train.documents,
        labels=_stored(train.labels),
        descriptions=descriptions,
        validation_documents=validation.documents,
        validation_labels=_stored(validation.labels),
        taxonomy=dataset.taxonomy.as_dict(),
    )


def _stored(labels: Labels) -> Labels:
    return labels if are_sets(labels) else labels.astype(np.int32)


def _counted(dataset: Dataset, train: Split, *others: Split) -> list[Documents]:
    """Train, the descriptions and the others, over the terms of the first two."""
    nodes, descriptions = len(dataset.taxonomy), dataset.descriptions
    if descriptions is None and isinstance(train.documents, Documents):
        vocabulary = train.documents.vocabulary
        descriptions = Documents(csr_matrix((nodes, len(vocabulary))), vocabulary)
    parts = (
        train.documents,
        descriptions if isinstance(descriptions, Documents) else dataset.class_texts,
        *(split.documents for split in others),
    )
    counted = [part for part in parts if isinstance(part, Documents)]
    texts = [list(part) for part in parts if not isinstance(part, Documents)]
    counted = counted or count_terms(*texts)
    return keep_training_terms(counted[:2], *counted[2:])
