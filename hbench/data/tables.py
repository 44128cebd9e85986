"""CSV and TSV tables of texts and labels."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TextIO

from hbench.contract import Dataset
from hbench.data.columns import EXPECTED, Columns, find_columns
from hbench.data.files import bad_line, open_text
from hbench.data.limits import MAX_CELL_CHARACTERS
from hbench.errors import UsageError

_SPLIT_FILE = re.compile(r"(?:.*[ _-])?(train|validation|valid|val|dev|test)\.[ct]sv(?:\.gz)?")
_DELIMITERS = ",;\t|"
_HEADER_WITHIN_LINES = 30
_QUOTE_MEND = 'Put a cell that holds a quote or a delimiter in quotes, and write its quotes as "".'


def table_files(folder: Path) -> dict[str, Path]:
    """The folder's tables by split."""
    files: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        if not path.name.startswith(".") and (named := _SPLIT_FILE.fullmatch(path.name.lower())):
            split = named[1] if named[1] in Dataset.SPLITS else "validation"
            if files.setdefault(split, path) != path:
                both = f"{files[split].name} and {path.name}"
                raise UsageError(f"{folder} has two {split} tables, {both}. Keep one.")
    return files


def read_tables(files: dict[str, Path]) -> Dataset:
    return Dataset.from_texts(**{split: _read_table(path) for split, path in files.items()})


def _read_table(path: Path) -> list[tuple[str, tuple[str, ...]]]:
    lines = open_text(path)
    header_line, delimiter, header, columns = _find_header(path, lines)
    labels: dict[tuple[str, ...], tuple[str, ...]] = {}  # One copy of each, however many rows.
    documents = []
    for line, cells in _rows(path, lines, delimiter, header_line + 1):
        if cells == header or not any(map(str.strip, cells)):
            continue
        if len(cells) < len(header) or any(map(str.strip, cells[len(header) :])):
            widths = f"this row has {len(cells)} cells and the header has {len(header)}."
            raise bad_line(path, line, f"{widths} {_QUOTE_MEND}")
        try:
            label = columns.path(cells)
        except ValueError as error:
            raise bad_line(path, line, str(error)) from None
        documents.append((cells[columns.text].strip(), labels.setdefault(label, label)))
    if not documents:
        raise UsageError(f"{path} has a header and no rows.")
    return documents


def _find_header(path: Path, lines: TextIO) -> tuple[int, str, list[str], Columns]:
    """Read past any title to the first line that, cut at some delimiter, names the columns."""
    first = ""
    for number, line in enumerate(islice(lines, _HEADER_WITHIN_LINES), start=1):
        first = first or line.strip()
        for delimiter in _DELIMITERS:
            try:
                header = next(csv.reader([line], _dialect(delimiter)))
                if columns := find_columns(header):
                    return number, delimiter, header, columns
            except csv.Error:
                continue
            except ValueError as error:
                raise bad_line(path, number, str(error)) from None
    if not first:
        raise UsageError(f"{path} is empty.")
    raise UsageError(
        f"{path} has no header that hbench knows: it starts {first[:200]!r}. {EXPECTED}"
    )


def _dialect(separator: str) -> type[csv.Dialect]:
    class Strict(csv.excel):
        delimiter = separator
        skipinitialspace = True
        strict = True

    return Strict


def _rows(path: Path, lines: TextIO, delimiter: str, first: int) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line it starts on."""
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    reader = csv.reader(lines, _dialect(delimiter))
    line = first
    try:
        for cells in reader:
            last = first + reader.line_num - 1
            if last > line and _swallows_rows(cells, delimiter):
                cause = f"a quote opens here and swallows the rows up to line {last}."
                raise bad_line(path, line, f"{cause} {_QUOTE_MEND}")
            yield line, cells
            line = last + 1
    except csv.Error as error:
        if "field limit" in str(error):
            cause = f"a cell is past the limit of {MAX_CELL_CHARACTERS:,} characters."
            raise bad_line(path, line, cause) from None
        raise bad_line(path, line, f"a quote in this row is not closed. {_QUOTE_MEND}") from None


def _swallows_rows(cells: list[str], delimiter: str) -> bool:
    """Whether each line of a row is as wide as the row, as when two stray quotes pair up.

    Commas and semicolons are too common in prose for their number to mean that.
    """
    lines = filter(None, delimiter.join(cells).split("\n"))
    return delimiter == "\t" and all(line.count(delimiter) == len(cells) - 1 for line in lines)
