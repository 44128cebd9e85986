"""CSR matrices that are known to be sound, without SciPy's checks of them."""

from functools import lru_cache
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix


def matrix_of(values: np.ndarray, columns: np.ndarray, ends: np.ndarray, width: int) -> csr_matrix:
    """As `csr_matrix((values, columns, ends))`, whose checks cost more than a document's work."""
    index = np.int32 if max(len(values), width, len(ends)) < 2**31 else np.int64
    matrix = csr_matrix.__new__(csr_matrix)
    vars(matrix).update(_attributes(len(ends) - 1, width))
    matrix.data = values
    matrix.indices, matrix.indptr = np.asarray(columns, index), np.asarray(ends, index)
    return matrix


def row_sizes(matrix: csr_matrix) -> np.ndarray:
    """How many entries each row stores."""
    return np.asarray(matrix.indptr[1:] - matrix.indptr[:-1])


@lru_cache(maxsize=1024)
def _attributes(rows: int, width: int) -> dict[str, Any]:
    """What SciPy keeps in a matrix of this shape, besides its arrays."""
    empty = csr_matrix((rows, width), dtype=np.float32)
    return {name: each for name, each in vars(empty).items() if not isinstance(each, np.ndarray)}
