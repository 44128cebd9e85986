"""Splitting, counting and fingerprinting a data set."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix

from hbench.contract import Dataset, Documents, Split
from hbench.data.archive import save_parts
from hbench.data.audit import check_terms, findings, unknown_terms
from hbench.data.problem import ANSWERS_FILE, QUESTIONS_FILE, TASK_FILE
from hbench.data.splits import first_copies, train_and_scored
from hbench.data.standards import recognise
from hbench.data.subsets import keep_classes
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
    train, scored = train_and_scored(dataset, split)
    if classes is not None:
        whole = replace(dataset, splits={"train": train, split: scored})
        dataset = keep_classes(whole, classes)
        train, scored = dataset.splits["train"], dataset.splits[split]
        classes = None if dataset is whole else classes
    check_terms({"train": train, split: scored})
    documents, descriptions, questions = _counted(dataset, train, scored)
    fingerprint = _fingerprint(dataset, split, train, scored)
    # Files are often sorted by label, which a classifier must not be able to use.
    shuffle = np.random.default_rng(int(fingerprint, 16)).permutation(len(scored))
    _save_task(folder / TASK_FILE, dataset, train, documents, descriptions)
    save_parts(folder / QUESTIONS_FILE, documents=questions[shuffle])
    save_parts(
        folder / ANSWERS_FILE,
        fingerprint=fingerprint,
        split=split,
        classes=classes,
        standard=standard,
        truth=scored.labels.astype(np.int32),
        training_sizes=np.bincount(train.labels, minlength=len(dataset.taxonomy)),
        originals=first_copies(scored),
        shuffle=shuffle,
        has_texts=documents.texts is not None,
        findings=findings(dataset.taxonomy, {"train": train, split: scored}, about=[split])
        + unknown_terms(split, questions),
        note=dataset.note,
        taxonomy=dataset.taxonomy.as_dict(),
    )


def prepare_task(dataset: Dataset, train: Split, file: Path) -> Sequence[str]:
    """Write only what fit is handed. Returns the vocabulary."""
    documents, descriptions, _ = _counted(dataset, train, train[np.arange(0)])
    _save_task(file, dataset, train, documents, descriptions)
    return documents.vocabulary


def _save_task(
    file: Path, dataset: Dataset, train: Split, documents: Documents, descriptions: Documents
) -> None:
    save_parts(
        file,
        documents=documents,
        labels=train.labels.astype(np.int32),
        descriptions=descriptions,
        taxonomy=dataset.taxonomy.as_dict(),
    )


def _counted(dataset: Dataset, train: Split, scored: Split) -> list[Documents]:
    nodes, descriptions = len(dataset.taxonomy), dataset.descriptions
    if descriptions is None and isinstance(train.documents, Documents):
        vocabulary = train.documents.vocabulary
        descriptions = Documents(csr_matrix((nodes, len(vocabulary))), vocabulary)
    parts = (
        train.documents,
        descriptions if isinstance(descriptions, Documents) else dataset.class_texts,
        scored.documents,
    )
    counted = [part for part in parts if isinstance(part, Documents)]
    texts = [list(part) for part in parts if not isinstance(part, Documents)]
    *training, questions = counted or count_terms(*texts)
    return keep_training_terms(training, questions)


def _fingerprint(dataset: Dataset, split: str, train: Split, scored: Split) -> str:
    """A hash of the content that a score depends on, whatever files it came from."""
    digest = sha256(json.dumps([split, dataset.taxonomy.names]).encode())

    def add_numbers(*arrays: np.ndarray) -> None:
        for array in arrays:
            digest.update(f"{len(array)}:".encode())
            digest.update(array.astype("<f8").data)

    def add_texts(texts: Sequence[str] | None) -> None:
        for text in texts or ():
            digest.update(f"{len(text)}:{text}".encode())

    add_numbers(dataset.taxonomy.parents, train.labels, scored.labels)
    for part in (train.documents, scored.documents, dataset.descriptions):
        if isinstance(part, Documents):
            counts = part.counts.sorted_indices()
            add_numbers(counts.indptr, counts.indices, counts.data)
        add_texts(part.texts if isinstance(part, Documents) else part)
    # Only where there are any, so that the fingerprints of plain trees stay what boards hold.
    if dataset.taxonomy.has_titles or not dataset.taxonomy.is_tree:
        add_texts(dataset.taxonomy.titles)
        add_numbers(dataset.taxonomy.extra_edges.ravel())
    return digest.hexdigest()[:32]
