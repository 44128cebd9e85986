"""A data set made ready for runs on one split, as a folder of three files.

Fit is handed the first, predict the second, and only the harness reads the third.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from hbench.contract import Documents, Task
from hbench.data.archive import load_parts
from hbench.records import Benchmark
from hbench.taxonomy import Taxonomy

TASK_FILE = "task.zip"
QUESTIONS_FILE = "questions.zip"
ANSWERS_FILE = "answers.zip"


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
        )


def load_task(file: Path, **settings: Any) -> Task:
    parts = load_parts(file)
    taxonomy = Taxonomy(**parts["taxonomy"])
    return Task(parts["documents"], parts["labels"], taxonomy, parts["descriptions"], **settings)


def load_questions(file: Path) -> Documents:
    documents: Documents = load_parts(file)["documents"]
    return documents
