"""The rows of a spreadsheet, as its user sees them.

calamine reads the values. What it leaves out, such as number formats, is read here and laid on top.
"""

import io
import re
import warnings
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import IO, Any
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

from hbench.data.tables.typed import Rows, Unreadable
from hbench.errors import UsageError

SUFFIXES = ("xlsx", "xlsm", "xls", "ods")

_Grid = list[list[Any]]
_Place = tuple[int, int]
_Merges = list[tuple[_Place, _Place]]
_DAMAGE = (BadZipFile, zlib.error, SyntaxError, LookupError, TypeError, ValueError)
_NO_RESULT = re.compile(rb"</f>(?:<v ?/>|<v></v>|</c>)")
# Formats that pad a code with zeros: `000`, `0.00`, `00-0000`.
_DECIMALS = re.compile(r"(#*)(0*)\.(0+)(#*)")
_MASK = re.compile(r'#*(?:0|[-/ ]|\\.|"[^"]*")+')
_MASK_PARTS = re.compile(r'\\(.)|"([^"]*)"|([-/ ])|0')
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_CALC = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}"


@dataclass(slots=True)
class Number:
    """Formats take ten times as long to read as values, so they wait until one is needed."""

    value: float
    place: _Place
    formats: Callable[[], dict[_Place, str]]

    def __str__(self) -> str:
        return str(self.stored())

    def stored(self) -> float:
        return int(self.value) if self.value.is_integer() else self.value

    def shown(self) -> str:
        return _padded(self.value, self.formats().get(self.place, "")) or str(self)


def workbook_rows(path: Path, kind: str, sheet: str | None) -> Rows:
    import python_calamine as calamine

    try:
        content = path.read_bytes()
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        if not (chosen := _chosen_sheet(path, book, sheet, with_merges=kind != "ods")):
            return
        rows: _Grid = chosen.to_python(
            skip_empty_area=False, preserve_errors=True, empty_as_none=True
        )
        is_xlsx = kind != "ods" and content.startswith(b"PK")
        if is_xlsx:
            _mark_uncalculated(content, chosen.name, rows)
        if kind == "ods":
            merges = _show_as_in_ods(io.BytesIO(content), chosen.name, rows)
        else:
            merges = chosen.merged_cell_ranges
    except UsageError:
        raise
    except (calamine.CalamineError, OSError, *_DAMAGE) as error:
        raise UsageError(f"Cannot read {path} as a workbook: {error}.") from None
    formats = cache(partial(_xlsx_formats, path, content, chosen.name)) if is_xlsx else dict
    for top, row in enumerate(rows):
        for column, value in enumerate(row):
            if isinstance(value, float):
                row[column] = Number(value, (top, column), formats)
            elif isinstance(value, calamine.CellError):
                row[column] = Unreadable(value.value)
    # A category that is merged down over its rows is stored in the first one only.
    for (top, column), (bottom, _) in merges:
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]
    yield from enumerate(rows, start=1)


def _chosen_sheet(path: Path, book: Any, name: str | None, with_merges: bool) -> Any:
    """The named one, or the only visible one with anything in it, or None."""
    from python_calamine import SheetVisibleEnum

    def filled(names: list[str]) -> list[Any]:
        sheets = (book.get_sheet_by_name(each, load_merged_cells=with_merges) for each in names)
        return [sheet for sheet in sheets if sheet.height]

    visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if name:
        found = filled([name] if name in book.sheet_names else [])
    else:
        found = filled(visible) or filled(book.sheet_names)
    if len(found) > 1 or (name and not found):
        names = ", ".join(repr(sheet.name) for sheet in found or filled(book.sheet_names))
        raise UsageError(f"{path} has the sheets {names}. Pass --sheet.")
    return found[0] if found else None


def _xlsx_cells(content: bytes, sheet: str, types: str) -> list[tuple[_Place, Any]]:
    """Those of the given types: `n` for numbers, `f` for formulas."""
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"):  # Of parts that it could not write back.
        cells = load_workbook(io.BytesIO(content), read_only=True, keep_links=False)[sheet]
        cells.reset_dimensions()  # Some programs write them wrongly.
        return [
            ((cell.row - 1, cell.column - 1), cell)
            for row in cells.iter_rows()
            for cell in row
            if cell.value is not None and cell.data_type in types
        ]


def _mark_uncalculated(content: bytes, sheet: str, rows: _Grid) -> None:
    """A program that writes a formula leaves it without a value, which would read as empty."""
    with ZipFile(io.BytesIO(content)) as archive:
        parts = (name for name in archive.namelist() if name.startswith("xl/worksheets/"))
        if not any(_NO_RESULT.search(archive.read(name)) for name in parts):
            return
    for (top, column), _ in _xlsx_cells(content, sheet, "f"):
        if top < len(rows) and rows[top][column : column + 1] == [None]:
            rows[top][column] = Unreadable("a formula that was never calculated")


def _xlsx_formats(path: Path, content: bytes, sheet: str) -> dict[_Place, str]:
    from openpyxl.styles.numbers import BUILTIN_FORMATS
    from openpyxl.styles.stylesheet import Stylesheet

    try:
        with ZipFile(io.BytesIO(content)) as archive:
            if "xl/styles.xml" not in archive.namelist():
                return {}
            styles = Stylesheet.from_tree(ElementTree.fromstring(archive.read("xl/styles.xml")))
        used = [BUILTIN_FORMATS.get(style.numFmtId, "") for style in styles.cellXfs.xf]
        if not any(_padded(1.0, each) for each in (*used, *styles.custom_formats.values())):
            return {}
        return {place: cell.number_format for place, cell in _xlsx_cells(content, sheet, "nf")}
    except _DAMAGE as error:
        cause = f"Cannot read the number formats of {path}: {error}."
        raise UsageError(f"{cause} Save the sheet as CSV.") from None


def _padded(number: float, number_format: str) -> str | None:
    """As the format shows it, if that adds to the number and rounds nothing away."""
    number_format = number_format.partition(";")[0].removesuffix("_ ").removesuffix("_)")
    if number < 0:
        return None
    if found := _DECIMALS.fullmatch(number_format):
        _, whole, least, optional = map(len, found.groups())
        for places in range(least, least + optional + 1):
            if float(text := f"{number:0{whole + places + 1}.{places}f}") == number:
                return text
    elif number.is_integer() and _MASK.fullmatch(number_format):
        parts = list(_MASK_PARTS.finditer(number_format))
        if places := sum(part[0] == "0" for part in parts):
            digits = f"{number:0{places}.0f}"
            spare = len(digits) - places + 1  # The first place takes those that have none.
            fill = iter([digits[:spare], *digits[spare:]])
            text = "".join(part[part.lastindex] if part.lastindex else next(fill) for part in parts)
            return None if text == f"{number:.0f}" else text
    return None


def _show_as_in_ods(file: IO[bytes], sheet: str, rows: _Grid) -> _Merges:
    """Such a file stores what each cell shows. Returns the merged ranges."""
    merges = []
    for top, column, cell in _ods_cells(file, sheet, len(rows), len(rows[0])):
        shown = "".join(
            text for part in cell if part.tag.endswith("}p") for text in part.itertext()
        )
        if cell.get(f"{_CALC}value-type") == "error":
            rows[top][column] = Unreadable(shown)
        elif cell.get(f"{_OFFICE}value-type") == "float" and re.fullmatch(r"\d+([.,]\d+)?", shown):
            value = rows[top][column]
            if float(shown.replace(",", ".")) == value and shown != f"{value:.15g}":
                rows[top][column] = shown
        if (spanned := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
            merges.append(((top, column), (top + spanned - 1, column)))
    return merges


def _ods_cells(
    file: IO[bytes], sheet: str, height: int, width: int
) -> Iterator[tuple[int, int, ElementTree.Element]]:
    def places(elements: Any, repeats: str, limit: int) -> Iterator[tuple[int, Any]]:
        start = 0
        for element in elements:
            stop = start + int(element.get(f"{_TABLE}number-{repeats}-repeated", 1))
            yield from ((place, element) for place in range(start, min(stop, limit)))
            start = stop

    with ZipFile(file) as archive:
        tables = ElementTree.fromstring(archive.read("content.xml")).iter(f"{_TABLE}table")
    table = next(each for each in tables if each.get(f"{_TABLE}name") == sheet)
    for top, row in places(table.iter(f"{_TABLE}table-row"), "rows", height):
        yield from ((top, column, cell) for column, cell in places(row, "columns", width))
