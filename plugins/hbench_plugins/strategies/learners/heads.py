"""Many models, trained one by one, that answer as one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

import hbench
from hbench import kernels
from hbench_plugins.strategies.tree import Course, Lesson

_NUMBERS_PER_BATCH = 10_000_000


@dataclass(frozen=True)
class Heads:
    """Each head's `logits(vectors)` has a column for each output of its lesson."""

    heads: list[Any]
    head_of: np.ndarray
    """For each branch, then -1 for padding."""
    output_of: np.ndarray
    widths: list[int]

    @classmethod
    def fit(
        cls,
        train: Callable[[hbench.Vectors, Lesson], Any],
        vectors: hbench.Vectors,
        course: Course,
        task: hbench.Task,
    ) -> Self:
        head_of, output_of = np.full((2, len(course.model_of) + 1), -1, np.int32)
        heads: list[Any] = []
        widths, models = [], len(np.unique(course.model_of)) - 1
        for lesson in course.lessons():
            task.progress(len(heads), models)
            head_of[lesson.branches] = len(heads)
            output_of[lesson.branches] = np.arange(len(lesson.branches))
            heads.append(train(vectors[lesson.documents], lesson))
            widths.append(len(lesson.branches))
        return cls(heads, head_of, output_of, widths)

    def scores(
        self, vectors: hbench.Vectors, branches: np.ndarray, documents: np.ndarray
    ) -> np.ndarray:
        scores = np.zeros(len(branches), np.float32)
        asked = kernels.membership(self.head_of[branches], len(self.heads))
        for head in np.flatnonzero(np.diff(asked.indptr)):
            pairs = asked.indices[asked.indptr[head] : asked.indptr[head + 1]]
            rows, row_of = np.unique(documents[pairs], return_inverse=True)
            size = max(1, _NUMBERS_PER_BATCH // max(self.widths[head], 1000))
            for start in range(0, len(rows), size):
                logits = self.heads[head].logits(vectors[rows[start : start + size]])
                if logits.shape[1] > self.widths[head]:  # The odds against "none of these".
                    logits = logits - logits[:, -1:]
                here = (row_of >= start) & (row_of < start + size)
                outputs = self.output_of[branches[pairs[here]]]
                scores[pairs[here]] = logits[row_of[here] - start, outputs]
        return scores
