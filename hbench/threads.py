"""Spreading work that releases the GIL over threads."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
U = TypeVar("U")


def in_threads(work: Callable[[T], U], items: Sequence[T], threads: int) -> Iterator[U]:
    """As `map`. Starting a thread takes longer than a small item, so none is started in vain."""
    if min(threads, len(items)) < 2:
        yield from map(work, items)
    else:
        with ThreadPoolExecutor(threads) as pool:
            yield from pool.map(work, items)
