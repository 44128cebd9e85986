"""The rows of a CSV or TSV file."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from hbench.data.files import bad_line
from hbench.data.limits import MAX_CELL_CHARACTERS
from hbench.data.tables.header import Reading

DELIMITERS = ",;\t|"
QUOTE_MEND = 'Put a cell that holds a quote or a delimiter in quotes, and write its quotes as "".'
_DECLARATION = re.compile(r'"?sep=([^"\n])"?[,;\t]*\s*', re.IGNORECASE)
_NO_DELIMITER = "\x1f"


def cells_of(line: str, delimiter: str) -> list[str]:
    """Of one line by itself; nothing if its quotes do not close."""
    with suppress(csv.Error):
        return next(csv.reader([line], _dialect(delimiter)), [])
    return []


def unquoted(cell: str) -> str:
    """A cell between tabs, without its quotes if they enclose all of it."""
    cells = cells_of(cell, "\t") if cell.lstrip(" ").startswith('"') else []
    return cells[0] if len(cells) == 1 else cell.lstrip(" ")


def readings(lines: list[str]) -> list[Reading]:
    """Each line under each delimiter, or under the one that Excel's `sep=;` line declares."""
    declared = _DECLARATION.fullmatch(lines[0]) if lines else None
    return [
        Reading(place, delimiter, cells_of(line, delimiter))
        for place, line in enumerate(lines)
        if place or not declared
        for delimiter in (declared[1] if declared else DELIMITERS)
    ]


def delimited_rows(
    path: Path, lines: Iterator[str], header: Reading
) -> Iterator[tuple[int, list[str]]]:
    """Each row of the lines below the header, with the line that it starts on."""
    width, line = len(header.cells), header.place + 2
    # A header of one column does not say which delimiter the writer would have put in quotes.
    delimiter = header.delimiter if header.delimiter and width > 1 else _NO_DELIMITER
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    if delimiter == "\t":
        yield from _tabbed_rows(lines, width, line)
        return
    reader, first = csv.reader(lines, _dialect(delimiter)), line
    try:
        for cells in reader:
            yield line, cells
            line = first + reader.line_num
    except csv.Error as error:
        if "field limit" in str(error):
            cause = f"a cell is past the limit of {MAX_CELL_CHARACTERS:,} characters."
            raise bad_line(path, line, cause) from None
        raise bad_line(path, line, f"a quote in this row is not closed. {QUOTE_MEND}") from None


def _tabbed_rows(lines: Iterator[str], width: int, line: int) -> Iterator[tuple[int, list[str]]]:
    """Some programs quote a TSV's cells and others do not, so a quote counts only if it fits."""
    unread: deque[str] = deque()
    taken: list[str] = []

    def take() -> str:
        taken.append(unread.popleft() if unread else next(lines, ""))
        return taken[-1]

    while True:
        taken.clear()
        cells = None
        with suppress(csv.Error):
            cells = next(csv.reader(iter(take, ""), _dialect("\t")), None)
        if not taken[0]:
            return
        # Two stray quotes can pair up across lines that are each a whole row.
        swallows = len(taken) > 1 and all(
            text.count("\t") == width - 1 for text in taken if text.strip()
        )
        if cells is None or swallows or len(cells) != width:
            unread.extendleft(reversed(taken[1:]))
            del taken[1:]
            raw = taken[0].removesuffix("\n").split("\t")
            cells = list(map(unquoted, raw))
        yield line, cells
        line += len(taken)


@cache
def _dialect(separator: str) -> type[csv.Dialect]:
    class Strict(csv.excel):
        delimiter = separator
        skipinitialspace = True
        strict = True

    return Strict
