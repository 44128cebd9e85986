"""From bytes to text: nothing is read on a guess."""

import os
import re

import pytest

import hbench
from hbench import UsageError
from hbench.api.sources import find_source
from support import SHOP
from test_tables import read, rows_of

TEXTS = {
    "cp1252": "Töpfe und Pfannen für die Küche",
    "cp1250": "Żółte buty zimowe dla dzieci, ciepłe i miękkie",
    "cp1251": "Красные сапоги для зимы",
    "koi8-r": "Красные сапоги для зимы",
    "gbk": "红色的靴子很好看也很暖和",
    "shift_jis": "赤いブーツはとても暖かいです",
    "utf-16": "Küche",
    "utf-16-le": "Kitchen",
}


@pytest.mark.parametrize(("encoding", "text"), TEXTS.items())
def test_another_encoding_is_refused_with_the_option_that_reads_it(tmp_path, encoding, text):
    content = f"text;l1\nplain;A\n{text};B\n".encode(encoding)
    line = 1 if encoding.startswith("utf-16") else 3
    with pytest.raises(UsageError, match=f"line {line}: this is not text in UTF-8") as refusal:
        read(tmp_path, content)
    name = re.search(r"add --encoding (\S+)$", str(refusal.value))[1]
    assert read(tmp_path, content, encoding=name) == [("plain", ("A",)), (text, ("B",))]


@pytest.mark.parametrize("before", [0, 2000])
def test_one_bad_byte_gets_its_line_and_no_encoding_that_would_garble_the_rest(tmp_path, before):
    good = "Topf,Küche\n".encode()
    content = b"text,l1\n" + good * before + b"caf\xe9,Bar\n" + good * (2000 - before)
    with pytest.raises(UsageError, match=f"line {before + 2}: .* mend this one") as refusal:
        read(tmp_path, content)
    assert "--encoding" not in str(refusal.value)


def test_utf_8_after_a_long_run_of_ascii(tmp_path):
    content = "text,l1\n" + ("pots and pans " * 2**16 + ",A\n") * 19 + "Topf,Küche\n"
    assert read(tmp_path, content)[-1] == ("Topf", ("Küche",))


def test_nulls_that_pad_a_text_are_not_taken_for_utf_16(tmp_path):
    content = "Stock\0\0\0\ntext,l1\nx,A\n"
    assert read(tmp_path, content) == [("x", ("A",))]


@pytest.mark.parametrize("name", ["utf-9", "base64"])
def test_an_unknown_encoding_is_named(tmp_path, name):
    with pytest.raises(UsageError, match=f"no text encoding '{name}'"):
        read(tmp_path, "text,l1\nx,A\n", encoding=name)


@pytest.mark.parametrize(
    "files",
    [
        {"X.txt": "Küche\n", "YL1.txt": "1\n", "YL2.txt": "2\n"},
        {"train.txt": "2 7:1\n", "cat_hier.txt": "1 2\n"},
    ],
    ids=["wos", "lshtc"],
)
def test_folders_of_the_standard_sets_take_an_encoding(tmp_path, files):
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-16")
    with pytest.raises(UsageError, match="add --encoding utf-16"):
        rows_of(tmp_path)
    dataset = find_source(hbench.Table(tmp_path, encoding="utf-16")).load()
    assert dataset.taxonomy.path(dataset.splits["train"].labels[0]) == ("1", "2")


def test_predictions_have_an_encoding_of_their_own(project):
    lines = "".join(" > ".join(path) + "\n" for path in SHOP for _ in range(4))
    (project.folder / "answers.txt").write_text(lines, encoding="utf-16")
    command = "score", "answers.txt", "-d", "shop/"
    option = project.refusal(*command).split()[-2:]
    assert option == ["--predictions-encoding", "utf-16"]
    assert '"accuracy": 1.0' in project.run(*command, *option, "--json").out
    project.run("datasets", "add", "named-shop", "shop")
    assert (
        hbench.score("answers.txt", hbench.Table("named-shop", encoding="utf-16"))["accuracy"] == 1
    )


@pytest.mark.parametrize(
    "content", ["text,l1\nx,A\ny,B\n", '{"text": "x", "l1": "A"}\n{"l1": "B", "text": "y"}\n']
)
def test_a_data_set_can_come_through_a_pipe(content):
    reading, writing = os.pipe()
    with os.fdopen(writing, "w") as pipe:
        pipe.write(content)
    with os.fdopen(reading):
        assert rows_of(f"/dev/fd/{reading}") == [("x", ("A",)), ("y", ("B",))]
