"""Any table as a header and checked rows."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from hbench.data.files import bad_line, read_lines
from hbench.data.limits import MAX_CELL_CHARACTERS
from hbench.data.tables import delimited, labelled_lines, typed, workbook
from hbench.data.tables.header import Reading, filled, find_header, has_content
from hbench.data.tables.table import Table
from hbench.data.tables.typed import Cell, Rows, Unreadable, as_cell
from hbench.errors import UsageError

LESSER_SUFFIXES = ("json", "ods", "xlsm", "xls")
"""Often beside a table of another kind, as its source or its notes."""
SUFFIXES = ("csv", "tsv", "xlsx", "parquet", "jsonl", "ndjson", *LESSER_SUFFIXES)
TYPED_SUFFIXES = frozenset(SUFFIXES) - {"csv", "tsv"}
_HEADER_WITHIN_ROWS = 30
_JSON_OPENING = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_Record = tuple[int, Sequence[Cell], Sequence[Any]]
"""A row's line, its cells as text, and its values as stored."""


@dataclass(frozen=True)
class TableRows:
    """The rows can be gone through once. Each is as wide as the header."""

    name: str
    header: list[str]
    delimiter: str | None
    _records: Iterator[_Record]

    @property
    def rows(self) -> Iterator[tuple[int, Sequence[Cell]]]:
        return ((line, cells) for line, cells, _ in self.whole(needed=()))

    def using(self, columns: Sequence[int]) -> Iterator[tuple[int, Sequence[Cell]]]:
        """For a reader of only these columns, which must have no unreadable cell."""
        return ((line, cells) for line, cells, _ in self._read(columns, columns))

    def whole(self, needed: Sequence[int]) -> Iterator[_Record]:
        """For a reader of all the columns, of which those `needed` must have no unreadable cell."""
        return self._read(range(len(self.header)), needed)

    def _read(self, columns: Sequence[int], needed: Sequence[int]) -> Iterator[_Record]:
        if self.delimiter:
            yield from self._records
            return
        for line, texts, stored in self._records:
            cells, values = list(texts), list(stored)
            for column in columns:
                if isinstance(number := values[column], workbook.Number):
                    cells[column], values[column] = number.shown(), number.stored()
                elif isinstance(cells[column], Unreadable) and column in needed:
                    cause = f"{self.header[column]!r} holds {cells[column]} in this row."
                    raise bad_line(self.name, line, f"{cause} Mend the cell, or remove the row.")
            yield line, cells, values


def kind_of(path: Path) -> str:
    return path.name.lower().removesuffix(".gz").removesuffix(".bz2").rpartition(".")[2]


def open_table(
    source: Any,
    table: Table,
    is_header: Callable[[list[str]], bool],
    *,
    lines: Iterable[str] | None = None,
    every_row: bool = False,
) -> TableRows:
    """`source` is a path, a frame or `Lines`; `lines` are a file's, if they were read already.

    Blank rows and repeats of the header are passed over, unless `every_row` is wanted.
    """
    if isinstance(source, labelled_lines.Lines) and not source.form:
        source, lines = source.file.path, source.file.lines()
    name = str(source) if isinstance(source, Path) else "The frame"
    if isinstance(source, labelled_lines.Lines) and source.form:
        name, rows = str(source.file.path), labelled_lines.rows_of(source.file, source.form)
    elif not isinstance(source, Path):
        rows = typed.frame_rows(source)
    elif (kind := kind_of(source)) in workbook.SUFFIXES:
        rows = workbook.workbook_rows(source, kind, table.sheet)
    elif kind == "parquet":
        rows = typed.parquet_rows(source)
    else:
        rest = read_lines(source, table.encoding) if lines is None else iter(lines)
        head = list(islice(rest, _HEADER_WITHIN_ROWS))
        # A pipe has no suffix to go by.
        if kind not in ("jsonl", "ndjson", "json") and not _JSON_OPENING.match("".join(head)):
            header = _header(name, delimited.readings(head), is_header)
            rest = chain(head[header.place + 1 :], rest)
            return _table(name, header, delimited.delimited_rows(source, rest, header), every_row)
        rows = typed.json_rows(source, chain(head, rest), table.encoding)

    first = list(islice(rows, _HEADER_WITHIN_ROWS))
    readings = [
        Reading(place, None, [str(as_cell(value)) for value in row])
        for place, (_, row) in enumerate(first)
        if place == 0 or first[0][0]  # Only a workbook can have a title.
    ]
    header = _header(name, readings, is_header)
    return _table(name, header, chain(first[header.place + 1 :], rows), every_row)


def _header(name: str, readings: list[Reading], is_header: Callable[[list[str]], bool]) -> Reading:
    if not (readings := [each for each in readings if filled(each.cells)]):
        raise UsageError(f"{name} is empty.")
    return find_header(readings, is_header)


def _table(name: str, header: Reading, rows: Rows, every_row: bool) -> TableRows:
    return TableRows(name, header.cells, header.delimiter, _checked(name, header, rows, every_row))


def _checked(name: str, header: Reading, rows: Rows, every_row: bool) -> Iterator[_Record]:
    width, named = len(header.cells), len(header.cells)
    while not has_content(header.cells[named - 1]):
        named -= 1
    for line, values in rows:
        cells = values if header.delimiter else list(map(as_cell, values))
        blank = not any(map(has_content, cells))
        # An empty line is a row only where it is how a row of one empty cell is written.
        if (blank and len(cells) < 2 <= width) or (
            not every_row and (blank or cells == header.cells)
        ):
            continue
        if len(cells) != width:
            if (len(cells) < named and not blank) or filled(cells[width:]):
                widths = f"this row has {len(cells)} cells and the header has {width}."
                raise bad_line(name, line, f"{widths} {delimited.QUOTE_MEND}")
            cells = values = [*cells, *[""] * width][:width]
        if max(map(len, cells)) > MAX_CELL_CHARACTERS:
            cause = f"a cell is past the limit of {MAX_CELL_CHARACTERS:,} characters."
            raise bad_line(name, line, cause)
        yield line, cells, values


def joined_text(cells: Sequence[Cell], columns: Sequence[int]) -> str:
    texts = []
    for column in columns:
        cell = cells[column]
        if text := (cell if isinstance(cell, str) else " ".join(map(str, cell))).strip():
            texts.append(text)
    return "\n".join(texts)
