"""Many models, trained one by one, that answer as one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

import hbench
from hbench import kernels
from hbench_plugins.strategies.decomposition import Decomposition, Subproblem

_NUMBERS_PER_BATCH = 10_000_000


@dataclass(frozen=True)
class Heads:
    """Each head's `logits(vectors)` has a column for each output of its subproblem.

    A learner's own subclass says what its heads are.
    """

    heads: list[Any]
    head_of: hbench.Ids
    """For each branch, then -1 for padding."""
    output_of: hbench.Ids
    widths: list[int]

    def check_state(self, nodes: int) -> None:
        if not self.head_of.max() < len(self.heads) == len(self.widths):
            raise ValueError("a branch has a head that is not there")
        if (self.output_of >= np.append(self.widths, 0)[self.head_of]).any():
            raise ValueError("a branch has an output that its head lacks")

    @classmethod
    def fit(
        cls,
        train: Callable[[hbench.Vectors, Subproblem], Any],
        vectors: hbench.Vectors,
        decomposition: Decomposition,
        task: hbench.Task,
    ) -> Self:
        head_of, output_of = np.full((2, len(decomposition.model_of) + 1), -1, np.int32)
        heads: list[Any] = []
        widths, models = [], len(np.unique(decomposition.model_of)) - 1
        for subproblem in decomposition.subproblems():
            task.progress(len(heads), models)
            head_of[subproblem.branches] = len(heads)
            output_of[subproblem.branches] = np.arange(len(subproblem.branches))
            heads.append(train(vectors[subproblem.documents], subproblem))
            widths.append(len(subproblem.branches))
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
