"""A data set made ready for runs on one split, as a folder of three files.

Fit is handed the first, predict the second, and only the harness reads the third.
"""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from hbench.contract import RANKED, Documents, Split, Task
from hbench.data.archive import load_parts
from hbench.labels import Labels, are_sets
from hbench.records import Benchmark
from hbench.taxonomy import Taxonomy

TASK_FILE = "task.zip"
QUESTIONS_FILE = "questions.zip"
ANSWERS_FILE = "answers.zip"

_DEEPEST_RANKING = 200


@dataclass(frozen=True)
class Problem:
    name: str
    folder: Path
    benchmark: Benchmark
    shuffle: np.ndarray
    """For each document that predict is handed, its position in the split."""
    has_texts: bool
    findings: list[str]
    """Facts about the data that distort a score."""
    note: str
    validation: str
    """A hash of what a method gets as `task.validation`, which the fingerprint leaves out."""

    @classmethod
    def open(cls, name: str, folder: Path) -> Self:
        parts = load_parts(folder / ANSWERS_FILE)
        benchmark = Benchmark(
            fingerprint=parts["fingerprint"],
            split=parts["split"],
            taxonomy=Taxonomy(**parts["taxonomy"]),
            truth=parts["truth"],
            training_sizes=parts["training_sizes"],
            classes=parts["classes"],
            standard=parts["standard"],
            originals=parts["originals"],
        )
        return cls(
            name,
            folder,
            benchmark,
            parts["shuffle"],
            parts["has_texts"],
            parts["findings"],
            parts["note"],
            parts["validation"],
        )


def load_task(file: Path, **settings: Any) -> Task:
    settings.setdefault("load_validation", partial(load_validation, file))
    parts = load_parts(file, "documents", "labels", "descriptions")
    return Task(
        parts["documents"],
        parts["labels"],
        Taxonomy(**parts["taxonomy"]),
        parts["descriptions"],
        depth=ranking_depth(parts["labels"]),
        **settings,
    )


def load_validation(task_file: Path) -> Split | None:
    parts = load_parts(task_file, "validation_documents", "validation_labels")
    split = Split(parts["validation_documents"], parts["validation_labels"])
    return split if len(split) else None


def ranking_depth(labels: Labels) -> int:
    """Room for twice the labels of nearly any training document."""
    if not (are_sets(labels) and labels.shape[0]):
        return RANKED
    many = np.quantile(np.diff(labels.indptr), 0.95)
    return int(np.clip(2 * many, RANKED, _DEEPEST_RANKING))


def load_questions(file: Path) -> Documents:
    documents: Documents = load_parts(file)["documents"]
    return documents
