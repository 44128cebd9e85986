"""The rows of formats whose cells have types: xlsx, Parquet, JSON Lines and data frames."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from hbench.data.files import bad_line, read_lines
from hbench.errors import UsageError

Cell = str | tuple[Any, ...]
Rows = Iterator[tuple[int, Sequence[Any]]]
"""Each with its number. The header comes first, or after a title."""


def as_cell(value: Any) -> Cell:
    """Text as the user saw it, or a tuple for a list."""
    if isinstance(value, str):
        return value
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return tuple(map(as_cell, value))
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if value is None or str(value) in ("nan", "<NA>", "NaT"):
        return ""
    # Spreadsheets keep whole numbers as floats, and so does pandas in a column with gaps.
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def workbook_rows(path: Path, sheet: str | None) -> Rows:
    import python_calamine as calamine

    try:
        book = calamine.CalamineWorkbook.from_path(path)
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=True) for name in book.sheet_names
        }
    except (calamine.CalamineError, OSError) as error:
        raise UsageError(f"Cannot read {path} as a workbook: {error}.") from None
    filled = [name for name, found in sheets.items() if found.height]
    if (len(filled) > 1 and not sheet) or (sheet and sheet not in filled):
        raise UsageError(f"{path} has the sheets {', '.join(map(repr, filled))}. Pass --sheet.")
    if not filled:
        return
    chosen = sheets[sheet or filled[0]]
    rows = chosen.to_python(skip_empty_area=False)
    # A category that is merged down over its rows is stored in the first one only.
    for (top, column), (bottom, _) in chosen.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]
    yield from enumerate(rows, start=1)


def parquet_rows(path: Path) -> Rows:
    import pyarrow
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(path)
        yield 0, file.schema_arrow.names
        columns = ([column.to_pylist() for column in batch] for batch in file.iter_batches(4096))
        yield from enumerate((row for batch in columns for row in zip(*batch, strict=True)), 1)
    except (pyarrow.ArrowException, OSError) as error:
        raise UsageError(f"Cannot read {path} as Parquet: {error}") from None


def json_rows(path: Path, encoding: str | None) -> Rows:
    """Two passes, since any line may bring a key of its own."""

    def records() -> Iterator[tuple[int, dict[str, Any]]]:
        for number, line in enumerate(read_lines(path, encoding), start=1):
            if line.isspace():
                continue
            try:
                record = json.loads(line)
                if "\\ud" in line.lower():  # Half an escaped emoji is valid JSON, but not text.
                    json.dumps(record, ensure_ascii=False).encode()
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", error)
                raise bad_line(
                    path, number, f"this is not a JSON object of text: {cause}."
                ) from None
            if not isinstance(record, dict):
                raise bad_line(path, number, "JSON Lines needs one object on each line.")
            yield number, record

    header = list(dict.fromkeys(key for _, record in records() for key in record))
    yield 0, header
    yield from ((number, list(map(record.get, header))) for number, record in records())


def frame_rows(frame: Any) -> Rows:
    yield 0, list(frame.columns)
    polars = hasattr(frame, "iter_rows")
    yield from enumerate(frame.iter_rows() if polars else frame.itertuples(False, None), start=1)
