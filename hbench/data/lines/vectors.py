"""Lines of `labels id:value ...`, as LSHTC, LibSVM and extreme classification write them.

They are read a block at a time, by NumPy and Arrow, which leave other threads free to run.
"""

import re
from array import array
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from hbench.contract import Documents
from hbench.data.files import bad_line
from hbench.errors import UsageError

SIZES_HEADER = re.compile(r"(\d+)\s+\d+\s+\d+")
"""The Extreme Classification Repository's: documents, features and labels."""
_KAGGLE_HEADER, KAGGLE_TEST_HEADER = "Data", "Id,Data"
LABELS = re.compile(r"[^\s,]+(?:\s*,\s*[^\s,]+)*")
_TERMS_BY_FORM = re.compile(r"(?:\d++:[-+.\deE]++\s*+)++")
_IDS = 10**8
_TERM = re.compile(r"0*\d{1,8}:\+?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?", re.ASCII)
_COMMENT = re.compile("#.*")
_TAB, _NEWLINE, _FORM_FEED, _SPACE, _COLON = b"\t\n\f :"
_BLOCK_CHARACTERS = 2**20
_THREADS = 3
_LARGEST = float(np.finfo(np.float32).max)


class Terms(NamedTuple):
    """Those of some lines in a row, as they were written."""

    sizes: np.ndarray
    ids: np.ndarray
    values: np.ndarray


class _Parted(NamedTuple):
    """Lines without their comments. Labels run from a start to a middle, and terms from there."""

    content: np.ndarray
    starts: np.ndarray
    """With the end of the last line."""
    middles: np.ndarray
    sizes: np.ndarray
    """How many terms each line has."""
    blank: np.ndarray
    """Whether each byte is white space."""

    @classmethod
    def of(cls, lines: Iterable[str]) -> Self:
        text = "".join(lines)
        text += "\n" * (text[-1:] not in ("", "\n"))
        text = _COMMENT.sub("", text) if "#" in text else text
        content = np.frombuffer(text.encode(), np.uint8)
        blank = (content == _SPACE) | ((content >= _TAB) & (content <= _FORM_FEED))
        [spaces], [colons] = np.nonzero(blank), np.nonzero(content == _COLON)
        starts = np.append(0, np.flatnonzero(content == _NEWLINE) + 1)
        firsts = np.searchsorted(colons, starts)
        sizes, middles = np.diff(firsts), starts[1:].copy()
        before = np.searchsorted(spaces, colons[firsts[:-1][sizes > 0]])
        middles[sizes > 0] = np.where(before > 0, spaces[before - 1] + 1, 0)
        return cls(content, starts, middles, sizes, blank)

    def texts(self) -> Iterator[tuple[str, str]]:
        """Each line's labels and terms. Either may be empty."""
        content = self.content.tobytes()
        for (start, end), middle in zip(pairwise(self.starts), self.middles, strict=True):
            yield content[start:middle].decode().strip(), content[middle:end].decode()


def holds_vectors(head: list[str]) -> bool:
    """By the form of a file's first lines. A bad value gets its own message later."""
    lines = list(documents_in(head))
    if not _TERMS_BY_FORM.fullmatch(next((terms for _, terms in lines if terms), "")):
        return False
    # A first line without terms must not be a table's header.
    labels, terms = lines[0]
    return bool(LABELS.fullmatch(labels or "0") if terms else re.fullmatch(r"[\d,\s]+", labels))


def documents_in(lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each one's labels and terms."""
    for _, block in _blocks(lines):
        yield from filter(any, _Parted.of(block).texts())


def is_header(number: int, line: str) -> bool:
    """Or a comment."""
    text = line.strip()
    first = text in (_KAGGLE_HEADER, KAGGLE_TEST_HEADER) or bool(SIZES_HEADER.fullmatch(text))
    return (number == 1 and first) or text.startswith("#")


def read_vectors(path: Path, lines: Iterable[str]) -> tuple[Any, Terms]:
    """Every line's labels, as a chunked Arrow array of what was written, and its terms."""
    import pyarrow

    # These grow in place, where joining the blocks would need room for everything twice.
    columns: list[array[Any]] = [array("q"), array("i"), array("f")]
    labels = []
    waiting: deque[Future[tuple[Any, Terms]]] = deque()

    def gather(leave: int) -> None:
        while len(waiting) > leave:
            written, terms = waiting.popleft().result()
            labels.append(written)
            for column, part in zip(columns, terms, strict=True):
                column.frombytes(part.view(np.uint8).data)

    with ThreadPoolExecutor(_THREADS) as pool:
        for block in _blocks(lines):
            waiting.append(pool.submit(_parse, path, *block))
            gather(leave=_THREADS)
        gather(leave=0)
    pyarrow.default_memory_pool().release_unused()
    return pyarrow.chunked_array(labels, pyarrow.large_string()), Terms(*map(np.asarray, columns))


def as_documents(parts: list[Terms], without_zero: bool) -> list[Documents]:
    """Over one vocabulary of the ids in use. They take over the parts' arrays, to spare memory."""
    from scipy.sparse import csr_matrix  # Slow to import, and needless on a cache hit.

    # In pieces, because NumPy copies an index to 64 bits.
    pieces = [
        (part.ids[start:][:_BLOCK_CHARACTERS], part.values[start:][:_BLOCK_CHARACTERS])
        for part in parts
        for start in range(0, len(part.ids), _BLOCK_CHARACTERS)
    ]
    used = np.zeros(max((ids.max() for ids, _ in pieces), default=0) + 1, bool)
    used[0] = True  # So that a file is the same with document numbers and without.
    for ids, _ in pieces:
        used[ids.astype(np.intp)] = True
    [known], column_of = np.nonzero(used), np.zeros(len(used), np.int32)
    column_of[known] = np.arange(len(known))
    for ids, values in pieces:
        if without_zero:
            values[ids == 0] = 0
        ids[:] = column_of.take(ids)
    vocabulary = list(map(str, known.tolist()))

    def documents(part: Terms) -> Documents:
        ends = np.append(0, np.cumsum(part.sizes))
        counts = csr_matrix((part.values, part.ids, ends), (len(part.sizes), len(known)))
        counts.sum_duplicates()
        if not counts.data.min(initial=1):
            counts.eliminate_zeros()
        return Documents(counts, vocabulary)

    return list(map(documents, parts))


def parse_documents(path: Path, lines: Iterable[tuple[int, str]], without_zero: bool) -> Documents:
    """Numbered lines to predict, whose labels are ignored."""
    ended = {number: line.removesuffix("\n") + "\n" for number, line in lines}
    return as_documents([_parse(path, list(ended), ended.values())[1]], without_zero)[0]


def as_numpy(numbers: Any, kind: type) -> np.ndarray:
    """From a chunked Arrow array, whose own `to_numpy` would import pandas."""
    chunks = [each for each in numbers.chunks if len(each)]
    parts: list[np.ndarray] = [
        np.frombuffer(each.buffers()[1], kind)[each.offset :][: len(each)] for each in chunks
    ]
    return np.concatenate([np.empty(0, kind), *parts])


def _blocks(lines: Iterable[str]) -> Iterator[tuple[range, list[str]]]:
    """Some lines' numbers and texts at a time. A header is left blank."""
    first, block, size = 1, list[str](), 0
    for line in lines:
        block.append("\n" if first == 1 and not block and is_header(1, line) else line)
        if (size := size + len(line)) > _BLOCK_CHARACTERS:
            yield range(first, first + len(block)), block
            first, block, size = first + len(block), [], 0
    if block:
        yield range(first, first + len(block)), block


def _parse(path: Path, numbers: Sequence[int], lines: Iterable[str]) -> tuple[Any, Terms]:
    """With a term on each line they are a CSV file of two columns, which Arrow parses quickly."""
    import pyarrow
    from pyarrow import csv

    parted = _Parted.of(lines)
    lengths = parted.middles - parted.starts[:-1]
    ends = np.append(0, np.cumsum(lengths))
    in_labels = np.arange(ends[-1]) + np.repeat(parted.starts[:-1] - ends[:-1], lengths)
    buffers = map(pyarrow.py_buffer, (ends, parted.content[in_labels]))
    labels = pyarrow.LargeStringArray.from_buffers(len(lengths), *buffers)

    # Arithmetic is several times quicker than `where`.
    content = parted.content - (parted.content - _NEWLINE) * parted.blank.view(np.uint8)
    content[in_labels] = _NEWLINE
    # The first term is a spare, since Arrow refuses a file with none.
    content = np.append(np.frombuffer(b"0:0\n", np.uint8), content)
    types = {"id": pyarrow.uint32(), "value": pyarrow.float64()}
    try:
        table = csv.read_csv(
            pyarrow.BufferReader(pyarrow.py_buffer(content)),
            csv.ReadOptions(column_names=list(types), use_threads=False),
            csv.ParseOptions(delimiter=":", quote_char=False),
            csv.ConvertOptions(column_types=types, null_values=[]),
        )
    except pyarrow.ArrowInvalid:
        raise _bad_term(path, numbers, parted) from None
    ids, values = as_numpy(table["id"], np.uint32), as_numpy(table["value"], np.float64)
    if not (ids.max() < _IDS and values.min() >= 0 and values.max() <= _LARGEST):
        raise _bad_term(path, numbers, parted)
    return labels, Terms(parted.sizes, ids[1:].view(np.int32), values[1:].astype(np.float32))


def _bad_term(path: Path, numbers: Sequence[int], parted: _Parted) -> UsageError:
    expected = "expected id:count, the id under 10^8 and the count not negative"
    for number, (_, text) in zip(numbers, parted.texts(), strict=True):
        for term in re.findall(r"\S+", text, re.ASCII):
            if not _TERM.fullmatch(term) or float(term.partition(":")[2]) > _LARGEST:
                return bad_line(path, number, f"{expected}, not {term[:40]!r}.")
    return UsageError(f"{path}, lines {numbers[0]} to {numbers[-1]}: {expected}.")
