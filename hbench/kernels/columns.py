"""A matrix of rows, read by its columns."""

import numpy as np
from scipy.sparse import csr_matrix

from hbench.kernels.compiled import CSR, Arrays, arrays, in_chunks, kernel

_BANDS = 4  # Each needs a count for every column.


def column_sizes(matrix: csr_matrix) -> np.ndarray:
    return np.asarray(_sizes(arrays(matrix)[1], matrix.shape[1]))


def transposed(matrix: csr_matrix) -> csr_matrix:
    """As `matrix.T.tocsr()`, with bands of rows on threads of their own."""
    if matrix.format != "csr":
        return matrix.T.tocsr()
    ends, columns, _ = rows = arrays(matrix)

    def count(start: int, stop: int) -> tuple[int, np.ndarray]:
        return start, _sizes(columns[ends[start] : ends[stop]], matrix.shape[1])

    sizes = dict(in_chunks(count, matrix.indptr, most=_BANDS))
    new_ends = np.zeros(matrix.shape[1] + 1, np.int64)
    np.cumsum(sum(sizes.values()), out=new_ends[1:])
    places, free = {}, new_ends[:-1].astype(np.uint32)
    for start, band in sizes.items():
        places[start], free = free, free + band.view(np.uint32)
    new = np.empty(matrix.nnz, np.int32), np.empty(matrix.nnz, np.float32)
    in_chunks(
        lambda *band: _scatter(rows, places[band[0]], *new, *band), matrix.indptr, most=_BANDS
    )
    return csr_matrix((new[1], new[0], new_ends), shape=matrix.shape[::-1])


@kernel("u4[::1], i8")
def _sizes(columns: np.ndarray, width: int) -> np.ndarray:
    sizes = np.zeros(width, np.int32)
    for column in columns:
        sizes[column] += 1
    return sizes


@kernel(f"{CSR}, u4[::1], i4[::1], f4[::1], i8, i8")
def _scatter(
    rows: Arrays,
    places: np.ndarray,
    new_columns: np.ndarray,
    new_values: np.ndarray,
    start: int,
    stop: int,
) -> None:
    ends, columns, values = rows
    for row in range(start, stop):
        for entry in range(ends[row], ends[row + 1]):
            place = places[columns[entry]]
            new_columns[place], new_values[place] = row, values[entry]
            places[columns[entry]] += 1
