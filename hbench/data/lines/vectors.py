"""Lines of `labels id:value ...`, as LSHTC, LibSVM and extreme classification write them."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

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
_SPACES_TO_LINES = bytes.maketrans(b" \t\f\v", b"\n\n\n\n")
_BLOCK_CHARACTERS = 2**22
_LARGEST = float(np.finfo(np.float32).max)


class Block(NamedTuple):
    """The terms of some documents in a row, as they were written."""

    sizes: np.ndarray
    ids: np.ndarray
    values: np.ndarray


def holds_vectors(head: list[str]) -> bool:
    """By the form of a file's first lines. A bad value gets its own message later."""
    lines = [(labels, terms) for _, labels, terms in documents_in(head)]
    if not _TERMS_BY_FORM.fullmatch(next((terms for _, terms in lines if terms), "")):
        return False
    # A first line without terms must not be a table's header.
    labels, terms = lines[0]
    return bool(LABELS.fullmatch(labels or "0") if terms else re.fullmatch(r"[\d,\s]+", labels))


def documents_in(lines: Iterable[str]) -> Iterator[tuple[int, str, str]]:
    """Each one's line number, labels and terms."""
    for number, line in enumerate(lines, start=1):
        labels, terms = _parted(line)
        if terms or (labels and not is_header(number, line)):
            yield number, labels, terms


def is_header(number: int, line: str) -> bool:
    """Or a comment."""
    text = line.strip()
    first = text in (_KAGGLE_HEADER, KAGGLE_TEST_HEADER) or bool(SIZES_HEADER.fullmatch(text))
    return (number == 1 and first) or text.startswith("#")


def _parted(line: str) -> tuple[str, str]:
    """A line's labels and its terms, without a comment. Either may be empty."""
    if "#" in line:
        line = line.partition("#")[0]
    if (colon := line.find(":")) < 0:
        return line.strip(), ""
    start = max(line.rfind(" ", 0, colon), line.rfind("\t", 0, colon)) + 1
    return line[:start].strip(), line[start:]


def blocks_of(path: Path, terms: Iterable[tuple[int, str]]) -> Iterator[Block]:
    """From each document's line number and terms. Only a block's text is held at a time."""
    numbers, texts, size = [], [], 0
    for number, text in terms:
        numbers.append(number)
        texts.append(text)
        if (size := size + len(text)) > _BLOCK_CHARACTERS:
            yield _block(path, numbers, texts)
            numbers, texts, size = [], [], 0
    if numbers:
        yield _block(path, numbers, texts)


def as_documents(parts: list[list[Block]], without_zero: bool) -> list[Documents]:
    """Over one vocabulary of the ids in use. Empties each list as it goes, to spare memory."""
    from scipy.sparse import csr_matrix  # Slow to import, and needless on a cache hit.

    largest = max((block.ids.max(initial=0) for part in parts for block in part), default=0)
    column_of = np.zeros(largest + 1, np.int32)
    column_of[0] = 1  # So that a file is the same with document numbers and without.
    for part in parts:
        for block in part:
            column_of[block.ids] = 1
    ids = np.flatnonzero(column_of)
    column_of[ids] = np.arange(len(ids))
    vocabulary = list(map(str, ids.tolist()))

    def documents(blocks: list[Block]) -> Documents:
        ends = np.cumsum(np.concatenate([[0], *(block.sizes for block in blocks)]))
        columns, values = np.empty(ends[-1], np.int32), np.empty(ends[-1], np.float32)
        stop = ends[-1]
        while blocks:
            block = blocks.pop()
            span, stop = slice(stop - len(block.ids), stop), stop - len(block.ids)
            columns[span] = column_of[block.ids]
            values[span] = block.values * (block.ids != 0) if without_zero else block.values
        counts = csr_matrix((values, columns, ends), (len(ends) - 1, len(ids)))
        counts.sum_duplicates()
        counts.eliminate_zeros()
        return Documents(counts, vocabulary)

    return list(map(documents, parts))


def parse_documents(path: Path, lines: Iterable[tuple[int, str]], without_zero: bool) -> Documents:
    """Numbered lines to predict, whose labels are ignored."""
    terms = ((number, _parted(line)[1]) for number, line in lines)
    return as_documents([list(blocks_of(path, terms))], without_zero)[0]


def _block(path: Path, numbers: list[int], texts: list[str]) -> Block:
    """With a term on each line they are a CSV file of two columns, which Arrow parses quickly."""
    import pyarrow
    from pyarrow import csv

    sizes = np.fromiter((text.count(":") for text in texts), np.int64, len(texts))
    # The first term is a spare, since Arrow refuses a file with none.
    content = "\n".join(["0:0", *texts, ""]).encode().translate(_SPACES_TO_LINES)
    types = {"id": pyarrow.uint32(), "value": pyarrow.float64()}
    try:
        table = csv.read_csv(
            pyarrow.BufferReader(content),
            csv.ReadOptions(column_names=list(types)),
            csv.ParseOptions(delimiter=":", quote_char=False),
            csv.ConvertOptions(column_types=types, null_values=[]),
        )
    except pyarrow.ArrowInvalid:
        raise _bad_term(path, numbers, texts) from None
    # Arrow's own `to_numpy` would import pandas.
    ids, values = (
        np.concatenate(
            [np.frombuffer(each.buffers()[1], kind, len(each)) for each in column.chunks]
        )
        for column, kind in zip(table.columns, (np.uint32, np.float64), strict=True)
    )
    if not (ids.max() < _IDS and values.min() >= 0 and values.max() <= _LARGEST):
        raise _bad_term(path, numbers, texts)
    return Block(sizes, ids[1:], values[1:].astype(np.float32))


def _bad_term(path: Path, numbers: list[int], texts: list[str]) -> UsageError:
    expected = "expected id:count, the id under 10^8 and the count not negative"
    for number, text in zip(numbers, texts, strict=True):
        for term in re.findall(r"\S+", text, re.ASCII):
            if not _TERM.fullmatch(term) or float(term.partition(":")[2]) > _LARGEST:
                return bad_line(path, number, f"{expected}, not {term[:40]!r}.")
    return UsageError(f"{path}, lines {numbers[0]} to {numbers[-1]}: {expected}.")
