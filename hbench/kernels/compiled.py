"""How a kernel is compiled, fed and spread over threads.

numba notices an edit only in a kernel's own file, so a kernel never calls one in another file.
"""

import os
import threading
from collections.abc import Callable
from itertools import accumulate, pairwise
from typing import Any, TypeVar

import numba
import numpy as np
from scipy.sparse import csr_matrix

from hbench.compiled_cache import numba_environment, numba_folder
from hbench.contract import Progress, Vectors, no_progress
from hbench.matrices import matrix_of
from hbench.threads import in_threads

T = TypeVar("T")
Arrays = tuple[np.ndarray, np.ndarray, np.ndarray]
"""A CSR matrix as row ends, columns and values. Unsigned indices skip numba's wraparound check."""

CSR = "Tuple((u4[::1], u4[::1], f4[::1]))"
CHUNKS = 32
_CACHED = numba_folder() is not None
_of_thread = threading.local()

os.environ.update(numba_environment())
numba.config.reload_config()


def kernel(arguments: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Compile at import, so that no run's clock or memory peak includes the compiler."""
    return numba.njit(
        f"({arguments},)",
        cache=_CACHED,
        nogil=True,
        no_cfunc_wrapper=True,
        error_model="numpy",
        fastmath={"reassoc", "contract", "nsz"},
    )


def helper(function: Callable[..., T]) -> Callable[..., T]:
    """A function for the kernels of its own file. Python cannot call it, which saves compiling."""
    unwrapped = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return numba.njit(function, nogil=True, error_model="numpy", forceinline=True, **unwrapped)


def arrays(matrix: Vectors) -> Arrays:
    if (matrix if isinstance(matrix, np.ndarray) else matrix.data).size >= 2**32:
        raise ValueError("kernels take matrices with fewer than 2^32 entries")
    if isinstance(matrix, np.ndarray):
        rows, width = matrix.shape
        ends, columns = np.arange(rows + 1) * width, np.arange(width, dtype=np.uint32)
        return unsigned(ends), np.tile(columns, rows), floats(matrix).ravel()
    return unsigned(matrix.indptr), unsigned(matrix.indices), floats(matrix.data)


def unsigned(indices: np.ndarray) -> np.ndarray:
    return integers(indices).view(np.uint32)


def integers(values: np.ndarray) -> np.ndarray:
    return _writable(np.ascontiguousarray(values, np.int32))


def floats(values: np.ndarray) -> np.ndarray:
    return _writable(np.ascontiguousarray(values, np.float32))


def _writable(values: np.ndarray) -> np.ndarray:
    """To numba, a read-only array is of another type."""
    return values if values.flags.writeable else values.copy()


def scratch(size: int) -> np.ndarray:
    """At least `size` zeros of this thread's own, which a kernel must leave as zeros."""
    if not hasattr(_of_thread, "zeros") or len(_of_thread.zeros) < size:
        _of_thread.zeros = np.zeros(size, np.float32)
    return np.asarray(_of_thread.zeros)


def in_chunks(
    work: Callable[[int, int], T],
    ends: np.ndarray,
    progress: Progress = no_progress,
    most: int = CHUNKS,
) -> list[T]:
    """`work(start, stop)` over runs of rows with about equally many entries, on all threads.

    The runs do not depend on the number of threads, so neither do the results.
    """
    rows = len(ends) - 1
    if min(rows, most) < 2:
        return [work(0, rows)]
    effort = ends + np.arange(rows + 1)
    cuts = np.unique(np.searchsorted(effort, np.linspace(0, effort[-1], most + 1)))
    bounds, results = list(pairwise(cuts.tolist())), []
    for result in in_threads(lambda chunk: work(*chunk), bounds, numba.config.NUMBA_NUM_THREADS):
        results.append(result)
        progress(len(results), len(bounds))
    return results


def stack_rows(chunks: list[Arrays], width: int) -> csr_matrix:
    """One matrix from each chunk's row lengths, columns and values. Empties `chunks` as it goes."""
    ends = np.concatenate([[0], *(lengths for lengths, _, _ in chunks)]).cumsum()
    columns, values = np.empty(ends[-1], np.int32), np.empty(ends[-1], np.float32)
    bounds = ends[[0, *accumulate(len(lengths) for lengths, _, _ in chunks)]]
    waiting = dict(enumerate(chunks))
    chunks.clear()

    def move(start: int, stop: int) -> None:
        for number in range(start, stop):
            _, chunk_columns, chunk_values = waiting.pop(number)
            first, last = bounds[number : number + 2]
            columns[first:last] = chunk_columns[: last - first]
            values[first:last] = chunk_values[: last - first]

    in_chunks(move, bounds)
    return matrix_of(values, columns, ends, width)


def require_width(vectors: csr_matrix, width: int) -> None:
    """Kernels do not check their indices, so each entry point checks its shapes."""
    if vectors.shape[1] != width:
        raise ValueError(f"expected vectors over {width} terms, got {vectors.shape[1]}")


def require_positive(**settings: float | None) -> None:
    for name, value in settings.items():
        if value is not None and not value > 0:
            raise ValueError(f"{name} must be above 0, not {value}")
