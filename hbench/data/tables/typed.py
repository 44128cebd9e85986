"""Typed values as text, and the rows of Parquet, JSON and data frames."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

from hbench.data.files import bad_line, read_lines
from hbench.errors import UsageError

Cell = str | tuple[Any, ...]
Rows = Iterator[tuple[int, Sequence[Any]]]
"""Each with its number. The header comes first, or after a title; it is number 0 if it is keys."""
_Records = Iterable[tuple[int, dict[str, Any]]]
_BETWEEN_OBJECTS = re.compile(r"\s*,?\s*")


class Unreadable(str):
    """Stands for a cell without a value, such as `#N/A`. It is harmless in an unused column."""


def as_cell(value: Any) -> Cell:
    """Text as the user saw it, or a tuple for a list."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return Unreadable("bytes that are not UTF-8")
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple):
        cells = tuple(map(as_cell, value))
        return next((cell for cell in cells if isinstance(cell, Unreadable)), cells)
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if value is None or str(value) in ("nan", "<NA>", "NaT"):
        return ""
    # Spreadsheets keep whole numbers as floats, and so does pandas in a column with gaps.
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def parquet_rows(path: Path) -> Rows:
    import pyarrow
    import pyarrow.parquet

    def values(column: Any) -> list[Any]:
        # Python has no type for some, such as nanoseconds.
        with suppress(ValueError, OverflowError, pyarrow.ArrowException):
            return column.to_pylist()
        with suppress(ValueError, pyarrow.ArrowException):
            return column.cast(pyarrow.string()).to_pylist()
        return [Unreadable(f"a value of type {column.type}")] * len(column)

    try:
        seekable = path if path.is_file() else pyarrow.BufferReader(path.read_bytes())
        file = pyarrow.parquet.ParquetFile(seekable)
        yield 0, file.schema_arrow.names
        batches = (map(values, batch.columns) for batch in file.iter_batches(4096))
        yield from enumerate((row for batch in batches for row in zip(*batch, strict=True)), 1)
    except (pyarrow.ArrowException, OSError) as error:
        raise UsageError(f"Cannot read {path} as Parquet: {error}") from None


def json_rows(path: Path, lines: Iterator[str], encoding: str | None) -> Rows:
    """JSON Lines, or an array of objects. Any object may bring a key of its own."""
    head = []
    for line in lines:
        head.append(line)
        if not line.isspace():
            break
    is_array, lines = "".join(head).lstrip().startswith("["), chain(head, lines)
    records: _Records = _array(path, "".join(lines)) if is_array else _lines(path, lines)
    again: _Records
    if is_array or not path.is_file():
        records = again = list(records)
    else:  # A second pass, so that memory does not grow with the file.
        again = _lines(path, read_lines(path, encoding))
    header = list(dict.fromkeys(key for _, record in records for key in record))
    yield 0, header
    yield from ((number, list(map(record.get, header))) for number, record in again)


def _lines(path: Path, lines: Iterable[str]) -> _Records:
    for number, line in enumerate(lines, start=1):
        if line.isspace():
            continue
        try:
            yield number, _record(json.loads(line), line)
        except (ValueError, RecursionError) as error:
            raise _not_an_object(path, number, error) from None


def _array(path: Path, text: str) -> _Records:
    """An object at a time, to know the line of each."""
    decoder, line, start, end = json.JSONDecoder(), 1, 0, text.index("[") + 1
    while True:
        previous, start = start, _BETWEEN_OBJECTS.match(text, end).end()  # type: ignore[union-attr]
        line += text.count("\n", previous, start)
        if text.startswith("]", start) and not text[start + 1 :].strip():
            return
        try:
            value, end = decoder.raw_decode(text, start)
            yield line, _record(value, text[start:end])
        except (ValueError, RecursionError) as error:
            raise _not_an_object(path, getattr(error, "lineno", line), error) from None


def _record(value: Any, source: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"it is {source.strip()[:40]}")
    if "\\ud" in source.lower():  # Half an escaped emoji is valid JSON, but not text.
        json.dumps(value, ensure_ascii=False).encode()
    return value


def _not_an_object(path: Path, line: int, error: Exception) -> UsageError:
    cause = f"this is not a JSON object of text: {getattr(error, 'msg', error)}."
    return bad_line(path, line, f"{cause} Give one object on each line, or one array of objects.")


def frame_rows(frame: Any) -> Rows:
    yield 0, list(frame.columns)
    polars = hasattr(frame, "iter_rows")
    yield from enumerate(frame.iter_rows() if polars else frame.itertuples(False, None), start=1)
