import csv
import gzip
import io
import json

import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hbench import Table, UsageError
from hbench.api.sources import find_source

CLEAN = 'text,l1,l2\n"red, warm boots",Men,Shoes\n"a ""big""\nhat",Men,Hats\n#1 café,Food,\n'
ROWS = [
    ("red, warm boots", ("Men", "Shoes")),
    ('a "big"\nhat', ("Men", "Hats")),
    ("#1 café", ("Food",)),
]


def read(folder, content, name="data.csv", **choices):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return rows_of(folder / name, **choices)


def rows_of(source, **choices):
    dataset = find_source(Table(source, **choices)).load()
    train = dataset.splits["train"]
    return list(zip(train.documents, map(dataset.taxonomy.path, train.labels), strict=True))


def written(rows, **dialect):
    output = io.StringIO()
    csv.writer(output, **dialect).writerows(rows)
    return output.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-8-sig"),
        "sep=;\n" + written(csv.reader(io.StringIO(CLEAN)), delimiter=";"),
        written(csv.reader(io.StringIO(CLEAN)), delimiter=";"),
        written(csv.reader(io.StringIO(CLEAN)), delimiter="\t"),
        "Shop export, March\n\n" + CLEAN + ",,\n\n",
        CLEAN.replace("text,l1,l2", " TEXT , Level 1,Level 2").replace(",Men,", ", Men ,"),
        CLEAN.replace("l1,l2", "Path").replace("Men,", "Men > ").replace("Food,", "Food"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, content):
    assert read(tmp_path, content) == ROWS


def test_gzip_and_windows_1251(tmp_path):
    content = gzip.compress("text;l1\nкрасные сапоги;Обувь\n".encode("cp1251"))
    assert read(tmp_path, content, "data.csv.gz", encoding="cp1251") == [
        ("красные сапоги", ("Обувь",))
    ]


def test_labels_stay_as_typed(tmp_path):
    labels = ["NA", "null", "None", "001", "01", "1", "1.0"]
    rows = read(tmp_path, "text,l1\n" + "".join(f"x,{label}\n" for label in labels))
    assert [path for _, path in rows] == [(label,) for label in labels]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "x,,Shoes\n", "line 6: level 1 is empty above 'Shoes'"),
        (CLEAN + "x,,\n", "line 6: this row has no label"),
        (CLEAN + "x, y,Men,Shoes\n", "line 6: this row has 4 cells and the header has 3"),
        (CLEAN + '"x,Men,Shoes\ny,Men,Hats\n', "line 6: a quote"),
        ("text,path\nx,A >  > C\n", "line 2: level 2 is empty"),
        ("text,path\nx," + " > ".join("a" * 101), "line 2: .* the limit is 100"),
        ("text,l1\n" + "x" * 10_000_001 + ",a\n", "line 2: a cell is past the limit"),
        ("text,l1,l3\nx,a,b\n", "the columns 'text', 'l1', 'l3'. Pass --label"),
        ("foo,bar\nx,a\n", "foo"),
        ('text,l1\n"big,A\nsmall,B\n5",A\nx,B\ny,A\n', "line 2: a quote opens here and swallows"),
        (
            "text,path\nx,A > B\ny,A > B; C > D\nz,C > D\n",
            "line 3: 'A > B; C > D' looks like several",
        ),
        ("text,label\nx,Hats\ny,Bags\nz,Hats|Bags\n", "line 4: .* several labels"),
        ("text,l1\n", "no rows"),
        ("", "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0", "not text"),
    ],
    ids=lambda value: repr(value[-25:]),
)
def test_a_bad_file_gets_its_line_and_cause(tmp_path, content, message):
    with pytest.raises(UsageError, match=message):
        read(tmp_path, content)


def test_stray_quotes_in_a_tsv_never_merge_rows(tmp_path):
    texts = ['"big', "small", '5"', '"Great" hat', 'a "b', '"last']
    rows = read(tmp_path, "text\tl1\n" + "".join(f"{text}\tA\n" for text in texts), "data.tsv")
    assert [text for text, _ in rows] == texts


cells = st.text(st.sampled_from('ab ,;"\n#é靴'), min_size=1).map(str.strip).filter(bool)


@given(
    rows=st.lists(
        st.tuples(cells, cells.filter(lambda name: not set(name) & set(",;"))), min_size=1
    ),
    delimiter=st.sampled_from(",;\t"),
)
def test_whatever_a_csv_writer_writes_is_read_back(tmp_path_factory, rows, delimiter):
    content = written([("text", "l1"), *rows], delimiter=delimiter)
    assert read(tmp_path_factory.getbasetemp(), content) == [
        (t, (" ".join(name.split()),)) for t, name in rows
    ]


def test_typed_formats_and_frames_read_like_csv(tmp_path):
    levels = {
        "Text": [t for t, _ in ROWS],
        "Cat1": ["Men", "Men", "Food"],
        "Cat2": ["Shoes", "Hats", None],
    }
    lists = {"text": levels["Text"], "path": [list(path) for _, path in ROWS]}
    pd.DataFrame(levels).to_excel(tmp_path / "a.xlsx", index=False, startrow=2)
    pd.DataFrame(lists).to_parquet(tmp_path / "a.parquet")
    pd.DataFrame(lists).to_json(tmp_path / "a.jsonl.gz", orient="records", lines=True)
    pd.DataFrame(lists).to_csv(tmp_path / "lists.csv")
    frames = [library.DataFrame(columns) for library in (pd, pl) for columns in (levels, lists)]
    for source in (*sorted(tmp_path.iterdir()), *frames):
        assert rows_of(source) == ROWS, source


def test_a_workbook_keeps_whole_numbers_and_merged_cells_and_asks_which_sheet(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Report"], ["text", "label"], ["x", 7], ["y", "007"], ["z", None]):
        book.active.append(row)
    book.create_sheet("Notes").append(["draft"])
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(UsageError, match=r"sheets 'Sheet', 'Notes'\. Pass --sheet"):
        rows_of(tmp_path / "a.xlsx")
    with pytest.raises(UsageError, match="line 5: this row has no label"):
        rows_of(tmp_path / "a.xlsx", sheet="Sheet")
    book.active.merge_cells("B4:B5")
    book.save(tmp_path / "a.xlsx")
    assert rows_of(tmp_path / "a.xlsx", sheet="Sheet") == [
        ("x", ("7",)),
        ("y", ("007",)),
        ("z", ("007",)),
    ]


@pytest.mark.parametrize(
    ("content", "choices", "row"),
    [
        ("id,Title,Description,Category\n1,Hat,Warm,A/B\n", {}, ("Hat\nWarm", ("A", "B"))),
        ("Category,Sub-category,Words\nA,B,hat\n", {}, ("hat", ("A", "B"))),
        ("a,b,c,d\nx,y,A,B\n", {"text": ["B", "a"], "label": "c,d"}, ("y\nx", ("A", "B"))),
        ("text,label\nx,A|B\n", {"separator": "|"}, ("x", ("A", "B"))),
        ("text,label\nx,TV/Audio\ny,Hats\nz,Bags\n", {}, ("x", ("TV/Audio",))),
        ("text,path\nx,TV/Audio > Screens >50in\n", {}, ("x", ("TV/Audio", "Screens >50in"))),
        ("text,l1\nx,Cafe\u0301\u00a0bar\n", {}, ("x", ("Café bar",))),
        ("text,l1\nżółć,A\n".encode("cp1250"), {"encoding": "cp1250"}, ("żółć", ("A",))),
    ],
)
def test_columns_and_separators_are_found_or_chosen(tmp_path, content, choices, row):
    assert read(tmp_path, content, **choices)[0] == row


def test_a_label_column_cannot_also_be_text(tmp_path):
    with pytest.raises(UsageError, match="both text and label"):
        read(tmp_path, CLEAN, text=["text", "l1"])


@pytest.mark.parametrize(
    "tree",
    [
        "Men > Shoes > Boots\nMen > Hats\nToys\n",
        "Men/Shoes/Boots\nMen/Hats\nToys\n",
        "Men Shoes Boots\nMen Hats\nToys\n",
        "Men Shoes\nShoes Boots\nMen Hats\nToys\n",
        "child,parent\nShoes,Men\nBoots,Shoes\nHats,Men\nToys,\n",
        "Root\tMen\tToys\nMen\tShoes\tHats\nShoes\tBoots\n",
    ],
)
def test_each_form_of_taxonomy_file(tmp_path, tree):
    (tmp_path / "tree.txt").write_text(tree)
    rows = read(tmp_path, "text,label\nx,Boots\ny,Hats\nz,Toys\n", taxonomy=tmp_path / "tree.txt")
    assert [path for _, path in rows] == [("Men", "Shoes", "Boots"), ("Men", "Hats"), ("Toys",)]


@pytest.mark.parametrize(
    ("tree", "label", "message"),
    [
        ("A B\nB A\n", "A", "cycle, . > . > ."),
        ("A > x\nB > x\n", "x", "line 2: 'x' could be 'A > x' or 'B > x'"),
        ("A hats\n", "hat", "line 2: 'hat' is not in the taxonomy. Did you mean 'hats'"),
        ("A x\nA y\n", "x;y", "several labels"),
    ],
)
def test_a_bad_taxonomy_or_label_is_refused_with_an_example(tmp_path, tree, label, message):
    (tmp_path / "tree.txt").write_text(tree)
    with pytest.raises(UsageError, match=message):
        read(tmp_path, f"text,label\nz,{label}\n", taxonomy=tmp_path / "tree.txt")


def test_json_lines_name_their_faults(tmp_path):
    good = json.dumps({"text": "x", "path": ["A"]})
    with pytest.raises(UsageError, match="line 2: this is not a JSON object"):
        read(tmp_path, f"{good}\n{good[:-1]}\n", "data.jsonl")


def test_too_many_classes_are_refused_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr("hbench.data.tables.reader.MAX_CLASSES", 2)
    with pytest.raises(UsageError, match="line 4: the limit is 2 classes"):
        read(tmp_path, 'text,l1\nx,a\nx,b\nx,c\n"never read')
