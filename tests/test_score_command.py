import csv

import pytest

import hbench
from support import SHOP

RIGHT = [" > ".join(path) for path in SHOP for _ in range(4)]


def score(project, lines, encoding="utf-8", ending="\n"):
    (project.folder / "answers.txt").write_bytes(ending.join(lines).encode(encoding))
    return hbench.score("answers.txt", "shop/")


@pytest.mark.parametrize(
    ("lines", "options"),
    [
        ([line.replace("Women > Bags > ", "") for line in RIGHT], {}),
        ([f" {line.replace(' > ', '>')} " for line in RIGHT] + ["", ""], {"ending": "\r\n"}),
        ([f'"{line}"' for line in RIGHT], {"encoding": "utf-8-sig"}),
    ],
)
def test_paths_and_unique_names_are_read_as_people_save_them(project, lines, options):
    assert score(project, lines, **options)["accuracy"] == 1


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["Shoes", *RIGHT[1:]], "line 1: 'Shoes' could be 'Men > Shoes' or 'Women > Shoes'"),
        ([*RIGHT[:2], "Men > Shoos", *RIGHT[3:]], "line 3: .* Did you mean 'Men > Shoes'"),
        (["label", *RIGHT], "21 predictions, and the test split has 20"),
        (["", *RIGHT[1:]], "19 predictions"),
    ],
)
def test_what_cannot_be_scored_is_named(project, lines, message):
    with pytest.raises(hbench.UsageError, match=message):
        score(project, lines)


def test_an_exported_split_is_in_scoring_order(project):
    project.run("datasets", "export", "shop/train.csv", "-o", "out")
    with (project.folder / "out/test.csv").open() as file:
        answers = [row["path"] for row in csv.DictReader(file)]
    (project.folder / "answers.txt").write_text("\n".join(answers))
    table = project.run("score", "answers.txt", "-d", "shop/train.csv").out
    assert ["accuracy", "1.0000"] in [line.split() for line in table.splitlines()]
    assert "exists" in project.refusal("datasets", "export", "shop", "-o", "out")


@pytest.mark.parametrize("names", [("TV/Audio", "Toys", "Hats"), ("a>b, c > d", "[e] > f")])
def test_the_labels_that_export_wrote_are_all_right(project, names):
    for split in ("train", "test"):
        with (project.folder / f"shop/{split}.csv").open("w", newline="") as file:
            rows = [(f"{split} {name}", *name.split(" > ")) for name in names]
            csv.writer(file).writerows([("text", "l1", "l2")[: len(rows[0])], *rows])
    project.run("datasets", "export", "shop", "-o", "out")
    with (project.folder / "out/test.csv").open() as file:
        labels = [row["path"] for row in csv.DictReader(file)]
    assert score(project, labels)["accuracy"] == 1
    with (project.folder / "column.csv").open("w", newline="") as file:
        csv.writer(file).writerows([label] for label in labels)
    assert hbench.score("column.csv", "shop/")["accuracy"] == 1
