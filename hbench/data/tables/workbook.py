"""The rows of a spreadsheet, as its user sees them.

calamine reads the values. What it leaves out, such as number formats, is read here and laid on top.
"""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

from hbench.data.tables.typed import Rows, Unreadable
from hbench.errors import UsageError

SUFFIXES = ("xlsx", "xlsm", "xls", "ods")

_Grid = list[list[Any]]
_Merges = list[tuple[tuple[int, int], tuple[int, int]]]
# Formats that pad a code with zeros: `000`, `0.00`, `00-0000`.
_DECIMALS = re.compile(r"(#*)(0*)\.(0+)(#*)")
_MASK = re.compile(r'#*(?:0|[-/ ]|\\.|"[^"]*")+')
_MASK_PARTS = re.compile(r'\\(.)|"([^"]*)"|([-/ ])|0')
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_CALC = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}"


def workbook_rows(path: Path, kind: str, sheet: str | None) -> Rows:
    import python_calamine as calamine

    try:
        content = path.read_bytes()
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        if not (chosen := _chosen_sheet(path, book, sheet, with_merges=kind != "ods")):
            return
        rows: _Grid = chosen.to_python(skip_empty_area=False, preserve_errors=True)
        if kind == "ods":
            merges = _show_as_in_ods(io.BytesIO(content), chosen.name, rows)
        else:
            merges = chosen.merged_cell_ranges
            if content.startswith(b"PK") and any(float in map(type, row) for row in rows):
                _show_as_in_xlsx(io.BytesIO(content), chosen.name, rows)
    except (calamine.CalamineError, OSError, BadZipFile, SyntaxError, KeyError) as error:
        raise UsageError(f"Cannot read {path} as a workbook: {error}.") from None
    # A category that is merged down over its rows is stored in the first one only.
    for (top, column), (bottom, _) in merges:
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]

    def plain(value: Any) -> Any:
        if isinstance(value, calamine.CellError):
            return Unreadable(value.value)
        return int(value) if isinstance(value, float) and value.is_integer() else value

    yield from enumerate((list(map(plain, row)) for row in rows), start=1)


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


def _show_as_in_xlsx(file: IO[bytes], sheet: str, rows: _Grid) -> None:
    from openpyxl import load_workbook
    from openpyxl.styles.numbers import BUILTIN_FORMATS
    from openpyxl.styles.stylesheet import Stylesheet

    # openpyxl is many times slower than calamine, so it reads only a book that has such formats.
    with ZipFile(file) as archive:
        if "xl/styles.xml" not in archive.namelist():
            return
        styles = Stylesheet.from_tree(ElementTree.fromstring(archive.read("xl/styles.xml")))
    used = [BUILTIN_FORMATS.get(style.numFmtId, "") for style in styles.cellXfs.xf]
    if all(padded(1.0, each) == 1 for each in (*used, *styles.custom_formats.values())):
        return
    cells = load_workbook(file, read_only=True, data_only=True, keep_links=False)[sheet]
    cells.reset_dimensions()  # Some programs write them wrongly.
    for row, styled in zip(rows, cells.iter_rows(), strict=False):
        for column, (value, cell) in enumerate(zip(row, styled, strict=False)):
            if isinstance(value, float):
                row[column] = padded(value, cell.number_format or "")


def padded(number: float, number_format: str) -> str | float:
    """As the format shows it, where that adds to the number and rounds nothing away."""
    number_format = number_format.partition(";")[0].removesuffix("_ ").removesuffix("_)")
    if number < 0:
        return number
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
            return number if text == f"{number:.0f}" else text
    return number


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
