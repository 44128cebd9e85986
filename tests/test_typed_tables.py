"""Workbooks, Parquet and JSON."""

import json
import subprocess
import sys
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from hbench import Table, UsageError
from hbench.api.sources import find_source
from support import rewritten
from test_tables import read, rows_of


def workbook(folder, *rows, formats=()):
    """`formats` are those of the second column, from the second row."""
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for row, number_format in enumerate(formats, start=2):
        book.active.cell(row, 2).number_format = number_format
    book.save(folder / "a.xlsx")
    return folder / "a.xlsx"


@pytest.mark.parametrize(
    ("row", "column"), [(["y", "A", "#N/A"], "l2"), (["#N/A", "A", "B"], "text")]
)
def test_an_error_in_a_cell_that_is_read_gets_its_row(tmp_path, row, column):
    top = ["text", "l1", "l2", "price"], ["x", "A", "B", "#DIV/0!"]
    assert rows_of(workbook(tmp_path, *top)) == [("x", ("A", "B"))]
    with pytest.raises(UsageError, match=f"line 3: '{column}' holds #N/A"):
        rows_of(workbook(tmp_path, *top, row))


def test_a_formula_needs_a_saved_value_which_may_be_empty(tmp_path):
    file = workbook(tmp_path, ("text", "l1", "l2"), ("x", "A", '=""'))
    with pytest.raises(UsageError, match="line 2: 'l2' holds a formula that was never calculated"):
        rows_of(file)
    calculated = {"xl/worksheets/sheet1.xml": lambda xml: xml.replace(b'"C2"', b'"C2" t="str"')}
    file.write_bytes(rewritten(file, calculated))
    assert rows_of(file) == [("x", ("A",))]


def test_numbers_are_read_as_shown_unless_that_would_round_them(tmp_path):
    cases = [
        (1, "000", "001"),
        (1, "General", "1"),
        (1234, "000", "1234"),
        (1.1, "0.0", "1.1"),
        (1.1, "0.00", "1.10"),
        (1.14, "0.0", "1.14"),
        (1.5, "00.0#", "01.5"),
        (111011, "00\\-0000", "11-1011"),
        (7, '"C"00', "C07"),
    ]
    rows = [("x", value) for value, _, _ in cases]
    file = workbook(tmp_path, ("text", "l1"), *rows, formats=[each for _, each, _ in cases])
    assert [name for _, (name,) in rows_of(file)] == [shown for _, _, shown in cases]


def test_a_hidden_sheet_is_read_only_by_its_name(tmp_path):
    book = openpyxl.load_workbook(workbook(tmp_path, ("text", "l1"), ("x", "A")))
    hidden = book.create_sheet("Old", 0)
    hidden.append(("text", "l1"))
    hidden.append(("y", "B"))
    hidden.sheet_state, book.active = "hidden", 1
    book.save(tmp_path / "a.xlsx")
    assert rows_of(tmp_path / "a.xlsx") == [("x", ("A",))]
    assert rows_of(tmp_path / "a.xlsx", sheet="Old") == [("y", ("B",))]


def ods(file, *rows):
    """Laid out as LibreOffice does. A cell is a text, or its attributes and what it shows."""

    def cell(value):
        if value is None:
            return "<table:covered-table-cell/>"
        attributes, shown = ('office:value-type="string"', value) if value == str(value) else value
        return f"<table:table-cell {attributes}><text:p>{shown}</text:p></table:table-cell>"

    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    calc = "urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0"
    rest = '<table:table-cell table:number-columns-repeated="1021"/></table:table-row>'
    body = "".join(f"<table:table-row>{''.join(map(cell, row))}{rest}" for row in rows)
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {spaces} xmlns:calcext="{calc}"><office:body>'
            f'<office:spreadsheet><table:table table:name="S">{body}'
            f'<table:table-row table:number-rows-repeated="1048000">{rest}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return file


def test_an_ods_file_is_read_as_shown(tmp_path):
    merged = 'office:value-type="string" table:number-rows-spanned="2"', "A"
    number = 'office:value-type="float" office:value="1.1"'
    error = 'office:value-type="string" office:string-value="" calcext:value-type="error"', "#N/A"
    rows = ("text", "l1", "l2"), ("x", merged, (number, "1.1")), ("y", None, (number, "1.10"))
    assert rows_of(ods(tmp_path / "a.ods", *rows)) == [("x", ("A", "1.1")), ("y", ("A", "1.10"))]
    with pytest.raises(UsageError, match="line 4: 'l2' holds #N/A"):
        rows_of(ods(tmp_path / "a.ods", *rows, ("z", "A", error)))


def test_parquets_binary_strings_are_text(tmp_path):
    columns = {"text": ["café".encode()], "path": [[b"A", b"B"]], "image": [b"\xff\xd8"]}
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    assert rows_of(tmp_path / "a.parquet") == [("café", ("A", "B"))]
    with pytest.raises(UsageError, match="line 1: 'image' holds bytes that are not UTF-8"):
        rows_of(tmp_path / "a.parquet", text="image")


def test_parquet_columns_that_python_has_no_type_for_do_no_harm(tmp_path):
    nanoseconds = pa.timestamp("ns")
    columns = {
        "text": ["x"],
        "l1": ["A"],
        "made": pa.array([1], nanoseconds),
        "seen": pa.array([[1]], pa.list_(nanoseconds)),
        "ends": pa.array([2**62], pa.timestamp("us")),
    }
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    # With pandas, which hbench does not need, Arrow has a type for nanoseconds.
    (tmp_path / "pandas.py").write_text("raise ImportError")
    code = "from hbench.api.sources import *; print(find_source('a.parquet').load().taxonomy.names)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path) == b"('A',)\n"


RECORDS = [{"text": "x", "l1": "A"}, {"l1": "B", "text": "y", "id": 2}]


def test_a_folder_of_json_files_holds_lines_or_arrays(tmp_path):
    (tmp_path / "x_train.json").write_text("\n".join(map(json.dumps, RECORDS)))
    (tmp_path / "x_test.json").write_text(json.dumps(RECORDS, indent=2))
    splits = find_source(Table(tmp_path)).load().splits
    assert {name: list(split.documents) for name, split in splits.items()} == {
        "train": ["x", "y"],
        "test": ["x", "y"],
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps([*RECORDS, {"text": "z"}], indent=1), "line 11: this row has no label"),
        (json.dumps([*RECORDS, 5], indent=1), "line 11: this is not a JSON object"),
        (json.dumps(RECORDS)[:-1], "line 1: this is not a JSON object"),
        (json.dumps(RECORDS) * 2, "line 1: this is not a JSON object"),
        ("[]", "is empty"),
    ],
)
def test_a_json_array_names_its_faults(tmp_path, content, message):
    with pytest.raises(UsageError, match=message):
        read(tmp_path, content, "a.json")
