import csv
import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hbench import UsageError
from hbench.data.sources import path_source

CLEAN = 'text,l1,l2\n"red, warm boots",Men,Shoes\n"a ""big""\nhat",Men,Hats\n#1 café,Food,\n'
ROWS = [
    ("red, warm boots", ("Men", "Shoes")),
    ('a "big"\nhat', ("Men", "Hats")),
    ("#1 café", ("Food",)),
]


def read(folder, content, name="data.csv"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    dataset = path_source(folder / name).load()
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
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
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
    assert read(tmp_path, content, "data.csv.gz") == [("красные сапоги", ("Обувь",))]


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
        ("text,l1,l3\nx,a,b\n", "cannot tell which"),
        ("foo,bar\nx,a\n", "foo"),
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
    with pytest.raises(UsageError, match="line 2: a quote opens here"):
        read(tmp_path, 'text\tl1\n"big\tA\nsmall\tB\n5"\tC\n', "data.tsv")


cells = st.text(st.sampled_from('ab ,;"\n#é靴'), min_size=1).map(str.strip).filter(bool)


@given(rows=st.lists(st.tuples(cells, cells), min_size=1), delimiter=st.sampled_from(",;\t"))
def test_whatever_a_csv_writer_writes_is_read_back(tmp_path_factory, rows, delimiter):
    content = written([("text", "l1"), *rows], delimiter=delimiter)
    assert read(tmp_path_factory.getbasetemp(), content) == [(t, (name,)) for t, name in rows]
