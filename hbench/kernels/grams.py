"""Runs of words or of characters, counted through their hashes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_matrix

from hbench.kernels.columns import column_sizes
from hbench.kernels.compiled import Arrays, helper, in_chunks, kernel, require_positive, stack_rows
from hbench.stored import Ids, storable

_BITS = 21
_SPACE = 32


@storable("grams")
@dataclass(frozen=True)
class Grams:
    """Either a text's runs of `size` words, or each word's runs of `size` characters.

    A word is a run of anything but ASCII's spaces and punctuation, and its edges count as
    characters. Only ASCII's case is folded, so give other scripts as `hbench.tokenize` leaves them.
    """

    size: int
    of_words: bool
    buckets: Ids
    """The hash of each column."""

    def check_state(self, nodes: int) -> None:
        require_positive(size=self.size)
        if self.buckets.size and not 0 <= self.buckets.min() <= self.buckets.max() < 1 << _BITS:
            raise ValueError(f"a hash has {_BITS} bits")

    @classmethod
    def fit(
        cls, texts: Sequence[str], size: int, *, of_words: bool, min_df: int = 1
    ) -> tuple[Self, csr_matrix]:
        """Also returns the texts' counts. The commonest runs come first, for the cache's sake."""
        hashed = _counted(texts, size, of_words)
        frequency = column_sizes(hashed)
        [kept] = np.nonzero(frequency >= min_df)
        grams = cls(
            size, of_words, kept[np.argsort(-frequency[kept], kind="stable")].astype(np.int32)
        )
        return grams, hashed[:, grams.buckets]

    def __call__(self, texts: Sequence[str]) -> csr_matrix:
        return _counted(texts, self.size, self.of_words, self._column_of, len(self.buckets))

    @cached_property
    def _column_of(self) -> np.ndarray:
        column_of = np.full(1 << _BITS, -1, np.int32)
        column_of[self.buckets] = np.arange(len(self.buckets))
        return column_of

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_column_of"}


def _counted(
    texts: Sequence[str],
    size: int,
    of_words: bool,
    column_of: np.ndarray | None = None,
    width: int = 1 << _BITS,
) -> csr_matrix:
    """`column_of` gives each hash's column, or -1. Without it, the hash is the column."""
    ends = np.zeros(len(texts) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)) + 1, out=ends[1:])

    def count(start: int, stop: int) -> Arrays:
        joined = " ".join([*texts[start:stop], ""]).encode("utf-32-le", "surrogatepass")
        letters = np.frombuffer(bytearray(joined), np.uint32)
        chunk: Arrays = _count(letters, ends[start : stop + 1] - ends[start], size, of_words)
        if column_of is not None:
            _renumber(*chunk, column_of)
        return chunk

    return stack_rows(in_chunks(count, ends), width)


@helper
def _folded(letter: int) -> np.uint64:
    if 65 <= letter <= 90:
        return np.uint64(letter + 32)
    wordlike = letter >= 128 or 97 <= letter <= 122 or 48 <= letter <= 57
    return np.uint64(letter if wordlike else _SPACE)


@helper
def _mixed(state: np.uint64, item: np.uint64) -> np.uint64:
    state = (state ^ item) * np.uint64(0x9E3779B97F4A7C15)
    return state ^ (state >> np.uint64(32))


@kernel("i8[::1], u4[::1], f4[::1], i4[::1]")
def _renumber(
    lengths: np.ndarray, columns: np.ndarray, counts: np.ndarray, column_of: np.ndarray
) -> None:
    read = filled = 0
    for text in range(len(lengths)):
        first = filled
        for entry in range(read, read + lengths[text]):
            column = column_of[columns[entry]]
            columns[filled], counts[filled] = column, counts[entry]
            filled += column >= 0
        read += lengths[text]
        lengths[text] = filled - first


@kernel("u4[::1], i8[::1], i8, b1")
def _count(letters: np.ndarray, ends: np.ndarray, size: int, of_words: bool) -> Arrays:
    room, lengths = len(letters) + 1, np.zeros(len(ends) - 1, np.int64)
    columns, counts = np.empty(room, np.uint32), np.empty(room, np.float32)
    longest = 1
    for text in range(len(lengths)):
        longest = max(longest, ends[text + 1] - ends[text])
    # `items` holds a text's words, or a word's letters. `places` finds a run's earlier entry.
    items, places = np.empty(longest + 2, np.uint64), np.full(4 * longest, -1, np.int64)
    filled = 0
    for text in range(len(lengths)):
        first, slots = filled, np.uint64(4 * (ends[text + 1] - ends[text]))
        held, word, inside = 0, np.uint64(0), False
        for at in range(ends[text], ends[text + 1]):
            letter = _folded(letters[at])
            if letter == _SPACE and not inside:
                continue
            if not (of_words or inside):
                items[0], held = _SPACE, 1
            inside, word = letter != _SPACE, _mixed(word, letter)
            if of_words and inside:
                continue
            items[held], word = word if of_words else letter, np.uint64(0)
            held += 1
            # A word that is shorter than a run counts as one.
            if held < size and (of_words or inside):
                continue
            state = np.uint64(1)
            for item in items[max(0, held - size) : held]:
                state = _mixed(state, item)
            column = _mixed(state, np.uint64(0)) >> np.uint64(64 - _BITS)
            slot = (column * slots) >> np.uint64(_BITS)
            while places[slot] >= first and columns[places[slot]] != column:
                slot = slot + np.uint64(1) if slot + np.uint64(1) < slots else np.uint64(0)
            if places[slot] < first:
                places[slot], columns[filled], counts[filled] = filled, column, 0
                filled += 1
            counts[places[slot]] += 1
        lengths[text] = filled - first
    return lengths, columns, counts
