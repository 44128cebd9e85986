"""From term counts to the vectors that methods learn from."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_matrix

from hbench.contract import Task
from hbench.descriptions import with_descriptions
from hbench.kernels.columns import column_sizes
from hbench.kernels.compiled import CSR, Arrays, arrays, floats, in_chunks, kernel, require_width
from hbench.matrices import matrix_of
from hbench.stored import Floats, storable


@storable("weighting")
@dataclass(frozen=True)
class TfIdf:
    """(1 + ln count) * idf, with each document scaled to unit length."""

    idf: Floats

    @classmethod
    def fit(cls, counts: csr_matrix) -> Self:
        """The idf is scikit-learn's: 1 + ln((1 + documents) / (1 + documents with the term))."""
        frequency = column_sizes(counts)
        return cls(floats(1 + np.log((1 + counts.shape[0]) / (1 + frequency))))

    def __call__(self, counts: csr_matrix) -> csr_matrix:
        require_width(counts, len(self.idf))
        rows, weights = arrays(counts), np.empty(counts.nnz, np.float32)
        in_chunks(lambda *chunk: _weigh(rows, floats(self.idf), weights, *chunk), counts.indptr)
        return matrix_of(weights, counts.indices, counts.indptr, len(self.idf))


def unit_rows(embeddings: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(np.einsum("ij,ij->i", embeddings, embeddings))
    return floats(embeddings / np.maximum(lengths, 1e-12)[:, None])


def weighted_examples(task: Task) -> tuple[TfIdf, csr_matrix, Any]:
    """The weighting, vectors and labels of a task `with_descriptions`."""
    task = with_descriptions(task)
    weigh = TfIdf.fit(task.documents.counts)
    return weigh, weigh(task.documents.counts), task.labels


@kernel(f"{CSR}, f4[::1], f4[::1], i8, i8")
def _weigh(rows: Arrays, idf: np.ndarray, weights: np.ndarray, start: int, stop: int) -> None:
    ends, terms, counts = rows
    for row in range(start, stop):
        square = 0.0
        for entry in range(ends[row], ends[row + 1]):
            count = counts[entry]
            # Below 1 the logarithm would turn a fractional count negative.
            damped = np.float32(1) + np.log(count) if count > 1 else count
            weights[entry] = damped * idf[terms[entry]]
            square += weights[entry] * weights[entry]
        scale = np.float32(1 / np.sqrt(square) if square > 0 else 0)
        for entry in range(ends[row], ends[row + 1]):
            weights[entry] *= scale
