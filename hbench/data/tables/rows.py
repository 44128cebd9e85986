"""Any table as a header and checked rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from hbench.data.files import bad_line, read_lines
from hbench.data.limits import MAX_CELL_CHARACTERS
from hbench.data.tables import delimited, typed
from hbench.data.tables.table import Table
from hbench.data.tables.typed import Cell, as_cell
from hbench.errors import UsageError

SUFFIXES = ("csv", "tsv", "xlsx", "parquet", "jsonl", "ndjson")
_HEADER_WITHIN_ROWS = 30


@dataclass(frozen=True)
class TableRows:
    name: str
    header: list[str]
    rows: Iterator[tuple[int, Sequence[Cell]]]
    """Each with its line number, and as wide as the header. Blank ones are passed over."""
    delimiter: str | None


def kind_of(path: Path) -> str:
    return path.name.lower().removesuffix(".gz").rpartition(".")[2]


def open_table(source: Any, table: Table, is_header: Callable[[list[str]], bool]) -> TableRows:
    """The header is the first row that `is_header`, or else the first of the widest."""
    name = str(source) if isinstance(source, Path) else "The frame"
    rows = _typed_rows(source, table)
    lines = read_lines(source, table.encoding) if rows is None else iter(())
    head_rows = list(islice(rows or (), _HEADER_WITHIN_ROWS))
    head_lines = list(islice(lines, _HEADER_WITHIN_ROWS))
    options: list[tuple[int, str | None, list[str]]] = [
        (place, None, [str(as_cell(value)) for value in row])
        for place, (number, row) in enumerate(head_rows)
        if place == 0 or head_rows[0][0]  # Only a workbook can have a title.
    ]
    options += [
        (place, delimiter, cells)
        for place, line in enumerate(head_lines)
        for delimiter in delimited.DELIMITERS
        if (cells := delimited.cells_of(line, delimiter))
    ]
    options = [option for option in options if _filled(option[2])]
    if not options:
        raise UsageError(f"{name} is empty.")
    known = [option for option in options if is_header(option[2])]
    firsts = [option for option in known if option[0] == known[0][0]] or _tabular(options)
    place, delimiter, header = max(firsts, key=lambda option: _filled(option[2]))

    body: Iterator[tuple[int, Sequence[Cell]]]
    if delimiter:
        rest = chain(head_lines[place + 1 :], lines)
        body = delimited.delimited_rows(source, rest, delimiter, len(header), place + 2)
    else:
        values = chain(head_rows[place + 1 :], rows or ())
        body = ((number, list(map(as_cell, row))) for number, row in values)
    return TableRows(name, header, _checked(name, header, body), delimiter)


def _typed_rows(source: Any, table: Table) -> typed.Rows | None:
    if not isinstance(source, Path):
        return typed.frame_rows(source)
    match kind_of(source):
        case "xlsx" | "xlsm" | "xls" | "ods":
            return typed.workbook_rows(source, table.sheet)
        case "parquet":
            return typed.parquet_rows(source)
        case "jsonl" | "ndjson" | "json":
            return typed.json_rows(source, table.encoding)
    return None


def _filled(cells: Sequence[Cell]) -> int:
    return sum(map(_has_content, cells))


def _has_content(cell: Cell) -> bool:
    return bool(cell.strip() if isinstance(cell, str) else cell)


def _tabular(options: list[Any]) -> list[Any]:
    """The readings of the first row that has several cells, which passes over a title."""
    first = next((place for place, _, cells in options if _filled(cells) > 1), options[0][0])
    return [option for option in options if option[0] == first]


def _checked(
    name: str, header: list[str], rows: Iterator[tuple[int, Sequence[Cell]]]
) -> Iterator[tuple[int, Sequence[Cell]]]:
    width = len(header)
    for line, cells in rows:
        if cells == header or not any(map(_has_content, cells)):
            continue
        if len(cells) != width and (len(cells) < width or _filled(cells[width:])):
            widths = f"this row has {len(cells)} cells and the header has {width}."
            raise bad_line(name, line, f"{widths} {delimited.QUOTE_MEND}")
        if max(map(len, cells)) > MAX_CELL_CHARACTERS:
            cause = f"a cell is past the limit of {MAX_CELL_CHARACTERS:,} characters."
            raise bad_line(name, line, cause)
        yield line, cells[:width]


def joined_text(cells: Sequence[Cell], columns: Sequence[int]) -> str:
    texts = []
    for column in columns:
        cell = cells[column]
        if text := (cell if isinstance(cell, str) else " ".join(map(str, cell))).strip():
            texts.append(text)
    return "\n".join(texts)
