"""predict's input and output."""

import csv
import io
import json
import os
import shutil
import subprocess

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hbench
from support import ROOT, rewritten

MODEL = ROOT / "tests/fixtures/format-1/svm.hb"
TOY, HAT = "toys0 toys1", "menhats0 menhats1"


def predicted(folder, content, name="in.csv"):
    """By a model that was trained on a column named `text`."""

    def with_column(manifest):
        return json.dumps(json.loads(manifest) | {"text_columns": ["text"]})

    (folder / "m.hb").write_bytes(rewritten(MODEL, {"hbench-model.json": with_column}))
    if content is not None:
        (folder / name).write_text(content)
    hbench.predict(folder / "m.hb", folder / name, folder / "out.jsonl")
    return list(map(json.loads, (folder / "out.jsonl").read_text().splitlines()))


def test_a_value_named_text_does_not_become_the_header(tmp_path):
    rows = predicted(tmp_path, f"id,message,type\n1,{TOY},sms\n2,{HAT},text\n3,{TOY},mail\n")
    assert [(row["id"], row["path"]) for row in rows] == [
        ("1", "Toys"),
        ("2", "Men > Hats"),
        ("3", "Toys"),
    ]


@pytest.mark.parametrize(
    "content",
    [
        "id,remark,type\n1,a,sms\n2,b,text\n3,c,mail\n",
        ",remark,type\n0,a,text\n1,b,mail\n",
        "id;remark\n1;a, b, text\n",
        'id,remark\n1,"a\ntext\nb"\n',
        "remark\n\ntext\na\n",
    ],
)
def test_without_a_known_column_the_real_header_is_shown(tmp_path, content):
    with pytest.raises(hbench.UsageError, match=r"has the columns .*'remark'.* Pass --text"):
        predicted(tmp_path, content)


def test_a_title_above_the_header_is_passed_over(tmp_path):
    rows = predicted(tmp_path, f"New stock,,\nMade:,today,\n\nid,text,type\n1,{TOY},a\n")
    assert [row["path"] for row in rows] == ["Toys"]


@pytest.mark.parametrize("header", ["text", "message"])
def test_one_column_gives_a_row_for_each_row(tmp_path, header):
    texts = [TOY, "", "text", "", "a, b; c", "two\nlines", HAT]
    rows = predicted(tmp_path, f'{header}\n{TOY}\n\ntext\n""\na, b; c\n"two\nlines"\n{HAT}\n')
    assert [row[header] for row in rows] == texts
    assert (rows[0]["path"], rows[-1]["path"]) == ("Toys", "Men > Hats")


@given(
    rows=st.lists(st.lists(st.sampled_from(["", "text", "id", "a,b", 'a"\nb', ";"]), min_size=3)),
    header=st.sampled_from([["text"], ["id", "text"], ["message", "id", "type"]]),
    delimiter=st.sampled_from(",;|"),
)
def test_whatever_a_csv_writer_writes_comes_out_row_for_row(
    tmp_path_factory, rows, header, delimiter
):
    rows, content = [row[: len(header)] for row in rows], io.StringIO()
    csv.writer(content, delimiter=delimiter).writerows([header, *rows])
    found = predicted(tmp_path_factory.getbasetemp(), content.getvalue())
    assert [[row[name] for name in header] for row in found] == rows


def test_empty_rows_keep_their_places_in_every_format(tmp_path):
    frame = pd.DataFrame({"text": [TOY, None, "text", HAT], "note": ["a", None, "note", "b"]})
    frame.to_csv(tmp_path / "in.csv", index=False)
    frame.to_excel(tmp_path / "in.xlsx", index=False)
    frame.to_parquet(tmp_path / "in.parquet")
    frame.to_json(tmp_path / "in.json", orient="records")
    for name in ("in.csv", "in.xlsx", "in.parquet", "in.json"):
        assert [row["note"] or "" for row in predicted(tmp_path, None, name)] == [
            "a",
            "",
            "note",
            "b",
        ]


def test_a_txt_file_is_a_table_if_a_column_is_named(tmp_path):
    (tmp_path / "in.txt").write_text(f"Code\tTitle\n{HAT}\t{TOY}\n")
    hbench.predict(MODEL, hbench.Table(tmp_path / "in.txt", text="Title"), tmp_path / "out.csv")
    assert f"Code,Title,path,confidence\n{HAT},{TOY},Toys," in (tmp_path / "out.csv").read_text()


def test_json_values_keep_their_types(tmp_path):
    record = {"id": 1, "text": TOY, "x": None, "y": 2.0, "z": [1, {"a": False}], "big": 2**70}
    [row] = predicted(tmp_path, json.dumps(record), "in.jsonl")
    assert json.dumps({key: row[key] for key in record}) == json.dumps(record)
    frame = pd.DataFrame({"text": [TOY], "n": [3], "gap": [float("nan")], "day": [pd.NaT]})
    hbench.predict(MODEL, frame, tmp_path / "out.jsonl")
    assert '"n": 3, "gap": null, "day": null' in (tmp_path / "out.jsonl").read_text()


def test_columns_of_one_name_are_all_kept(tmp_path):
    [row] = predicted(tmp_path, f"text,note,note\n{TOY},a,b\n")
    assert list(row.values())[:3] == [TOY, "a", "b"]


def test_a_workbooks_numbers_are_as_shown_in_csv_and_numbers_in_json(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(("text", "sku", "price"))
    book.active.append((TOY, 7, 3.5))
    book.active["B2"].number_format, book.active["C2"].number_format = "000", "0.00"
    book.save(tmp_path / "in.xlsx")
    hbench.predict(MODEL, tmp_path / "in.xlsx", tmp_path / "out.csv")
    assert f"{TOY},007,3.50,Toys" in (tmp_path / "out.csv").read_text()
    assert '"sku": 7, "price": 3.5,' in json.dumps(predicted(tmp_path, None, "in.xlsx"))


def test_an_error_in_a_text_is_refused_and_one_beside_it_is_kept(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(("text", "price"))
    book.active.append((TOY, "#N/A"))
    book.save(tmp_path / "in.xlsx")
    assert predicted(tmp_path, None, "in.xlsx")[0]["price"] == "#N/A"
    book.active.append(("#REF!", 1))
    book.save(tmp_path / "in.xlsx")
    with pytest.raises(hbench.UsageError, match="line 3: 'text' holds #REF!"):
        predicted(tmp_path, None, "in.xlsx")


@pytest.mark.parametrize("content", [f"id,text\n1,{TOY}\n", json.dumps({"id": 1, "text": TOY})])
def test_a_table_can_come_through_a_pipe(project, content):
    process = project.start("predict", MODEL, "/dev/stdin", stdin=subprocess.PIPE)
    [row] = csv.DictReader(io.StringIO(process.communicate(content)[0]))
    assert (row["id"], row["path"]) == ("1", "Toys")


def test_the_output_replaces_nothing_but_earlier_predictions(project):
    shutil.copy(MODEL, "model")
    shutil.copy(ROOT / "leaderboard.db", "board")
    os.link("shop/test.csv", "same.csv")
    for name in ("shop/train.csv", "shop/test.csv", "same.csv", "model", "board"):
        before = (project.folder / name).read_bytes()
        with pytest.raises(hbench.UsageError, match="Name another file"):
            hbench.predict("model", "shop/test.csv", name)
        assert (project.folder / name).read_bytes() == before
    for name in ("out.csv", "out.tsv", "out.jsonl"):
        hbench.predict("model", "shop/test.csv", name, top=2)
        assert hbench.predict("model", "shop/train.csv", name) == 40
        with pytest.raises(hbench.UsageError, match="also an input"):
            hbench.predict("model", name, name)


@pytest.mark.slow
def test_a_taxonomy_with_titles_adds_the_nodes_id_and_title(project):
    (project.folder / "codes.csv").write_text("id,parent,title\n1,,Men\n11,1,Hats\n2,,Toys\n")
    (project.folder / "data.csv").write_text(
        "text,label\n" + "".join(f"{TOY} w{n},2\n{HAT} w{n},11\n" for n in range(10))
    )
    dataset = hbench.Table("data.csv", taxonomy="codes.csv")
    hbench.train("centroid", "m.hb", dataset=dataset, threads=1)
    (project.folder / "new.txt").write_text(f"{HAT}\n\n")
    for _ in range(2):  # It knows its own output with these columns too.
        hbench.predict("m.hb", "new.txt", "out.csv", top=2, min_confidence=0.6)
    with (project.folder / "out.csv").open() as file:
        hat, empty = csv.DictReader(file)
    assert (hat["path"], hat["node_id"], hat["node_title"]) == ("1 > 11", "11", "Hats")
    assert (hat["node_id_2"], hat["node_title_2"]) == ("2", "Toys")
    assert (empty["path"], empty["node_id"], empty["node_title"]) == ("", "", "")


@pytest.mark.slow
def test_a_model_of_sets_gives_lists_that_score_reads(project):
    (project.folder / "sets").mkdir()
    lines = ["1,2 0:1 7:1 8:1", "1 7:1", "3 9:1"]
    train = "".join(f"{line} {10 + n}:0.1\n" for n in range(20) for line in lines)
    (project.folder / "sets/train.txt").write_text(train)
    (project.folder / "sets/test.txt").write_text("\n".join(["3 30 4", *lines]))
    hbench.train("svm", "m.hb", dataset="sets/", threads=1)
    for name in ("out.csv", "out.csv", "out.jsonl"):
        assert hbench.predict("m.hb", "sets/test.txt", name) == 3
    with (project.folder / "out.csv").open() as file:
        both, *_ = csv.DictReader(file)
    assert (both["line"], sorted(json.loads(both["labels"]))) == ("2", ["1", "2"])
    first, second = json.loads(both["confidences"])
    assert 1 >= first >= second > 0.5
    assert hbench.score("out.jsonl", "sets/")["accuracy"] == 1


def test_fasttexts_labels_are_no_part_of_the_text(tmp_path):
    plain, labelled = predicted(tmp_path, f"{TOY}\n__label__menhats0 {TOY}\n", "in.txt")
    assert plain["confidence"] == labelled["confidence"]
