"""Checking the arrays that a file holds, since neither SciPy nor the kernels check an index."""

import numpy as np
from scipy.sparse import csr_matrix

from hbench.stored import Array

_FLOATS, _INTEGERS = ("float32", "float64"), ("int32", "int64")
_DTYPES = {"float": _FLOATS, "id": _INTEGERS, "node": _INTEGERS, "bool": ("bool",)}
_MOST_IDS = 2**31 - 1


def check_array(array: np.ndarray | csr_matrix, wanted: Array, nodes: int) -> None:
    if array.dtype.name not in _DTYPES[wanted.of] or array.ndim != wanted.dimensions:
        raise ValueError(
            f"expected {' or '.join(_DTYPES[wanted.of])} in {wanted.dimensions} dimensions, "
            f"got {array.dtype} of shape {array.shape}"
        )
    values = array if isinstance(array, np.ndarray) else array.data
    if (
        wanted.of == "float"
        and not np.isfinite([values.min(initial=0), values.max(initial=0)]).all()
    ):
        raise ValueError("it holds NaN or infinity")
    if wanted.of in ("id", "node"):
        _check_range(values, -1, nodes if wanted.of == "node" else _MOST_IDS)


def checked_matrix(
    data: np.ndarray, indices: np.ndarray, ends: np.ndarray, shape: tuple[int, int]
) -> csr_matrix:
    """SciPy's own full check passes row ends that rise and fall back to 0."""
    if not all(each.ndim == 1 and each.dtype.name in _INTEGERS for each in (indices, ends)):
        raise ValueError("a sparse matrix's indices must be rows of integers")
    if not 0 <= shape[1] <= _MOST_IDS or len(ends) != shape[0] + 1:
        raise ValueError(f"a sparse matrix does not have its shape {shape}")
    if ends[0] != 0 or ends[-1] != len(indices) or (ends[1:] < ends[:-1]).any():
        raise ValueError("a sparse matrix's rows do not follow one another")
    _check_range(indices, 0, shape[1])
    return csr_matrix((data, indices, ends), shape)


def _check_range(ids: np.ndarray, lowest: int, count: int) -> None:
    if ids.size and not lowest <= ids.min() <= ids.max() < count:
        raise ValueError(f"it holds an index that is not from {lowest} to {count - 1}")
