"""Which of a table's first rows is its header."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from hbench.data.tables.typed import Cell


class Reading(NamedTuple):
    """A row near the top. A line of text has one for each delimiter."""

    place: int
    delimiter: str | None
    cells: list[str]


def find_header(readings: list[Reading], is_header: Callable[[list[str]], bool]) -> Reading:
    """The first row that `is_header` and has at most a title above it; else the first wide one.

    The readings are in the order of their places, and none is blank.
    """
    known = next((each for each in readings if is_header(each.cells)), None)
    if known is None:
        first = next((each for each in readings if filled(each.cells) > 1), readings[0])
        return _widest([each for each in readings if each.place == first.place])
    same_row = [each for each in readings if each.place == known.place]
    header = _widest([each for each in same_row if is_header(each.cells)])
    # One word, such as `text`, may just as well be a value in a table that began earlier.
    if any(is_header([cell]) for cell in header.cells):
        for above in readings[: readings.index(same_row[0])]:
            if any(_is_alike(above, row) for row in same_row if row == header or row.cells[1:]):
                return _widest([each for each in readings if each.place == above.place])
    return header


def filled(cells: Sequence[Cell]) -> int:
    return sum(map(has_content, cells))


def has_content(cell: Cell) -> bool:
    return bool(cell.strip() if isinstance(cell, str) else cell)


def _widest(readings: list[Reading]) -> Reading:
    return max(readings, key=lambda each: filled(each.cells))


def _is_alike(above: Reading, row: Reading) -> bool:
    """A header reaches as far as its rows do, with a name for each column but perhaps an index."""
    width = max(column for column, cell in enumerate(row.cells, start=1) if has_content(cell))
    return (
        above.delimiter == row.delimiter
        and filled(above.cells[width - 1 :]) > 0
        and filled(above.cells) >= width - 1
    )
