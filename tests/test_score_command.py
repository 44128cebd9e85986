import csv
import json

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
        (['{"labels": ["Toys", "Hats"]}'] * 20, "line 1: this data has one label"),
        (['{"labels": ["Toys"], "ranking": ["Toys", "Toys"]}'] * 20, "line 1: .* twice"),
        (['{"labels": ["Toys"], "ranking": ["Hats"]}'] * 20, "must begin with the label"),
        (['{"labels": ["Toys"], "ranking": ["Toys"]}', *RIGHT[1:]], "line 2: give a ranking"),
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


def test_sets_are_read_in_each_form_and_recorded(project):
    (project.folder / "sets").mkdir()
    (project.folder / "sets/hierarchy.txt").write_text("1 2\n1 3\n")
    for split in ("train", "test"):
        (project.folder / f"sets/{split}.txt").write_text("2,3 7:1\n2 8:1\n3 9:1\n")

    def accuracy(*lines, **options):
        (project.folder / "answers").write_text("\n".join(map(json.dumps, lines)))
        return hbench.score("answers", "sets/", **options)["accuracy"]

    assert accuracy({"labels": [3, "1 > 2"]}, [["1", "2"]], "3") == 1
    assert accuracy([1, 2, 3], [1, 2], [1, 3]) == 1  # With all their ancestors.
    beside_the_truth = {"labels": [2, 3], "predicted_labels": []}
    assert accuracy(beside_the_truth, [2], [2], record="theirs", db="board.db") == 1 / 3
    [row] = hbench.board("sets/", db="board.db")
    assert (row.run.method, row.run.metrics["accuracy"]) == ("theirs", 1 / 3)


def test_the_biotools_predictions_get_scikit_learns_scores(shared):
    expected = {"accuracy": 0.001736, "example_f": 0.160711, "weighted_f1": 0.198683}
    expected |= {"micro_precision": 0.426391, "micro_recall": 0.146236, "micro_f": 0.217781}
    expected |= {"macro_precision": 0.279050, "macro_recall": 0.134414, "macro_f": 0.181434}
    expected |= {"macro_f1_mean": 0.155711, "h_precision": 0.674353, "h_recall": 0.261824}
    expected |= {"h_f": 0.377197, "h_macro_f1": 0.179136, "top5_accuracy": 0.822389}
    expected |= {"p_at_1": 0.479607, "p_at_3": 0.369010, "p_at_5": 0.310095}
    expected |= {"recall_at_5": 0.346548, "ndcg_at_5": 0.400548}
    found = hbench.score(shared / "cases/biotools.predictions.jsonl.gz", shared / "data/biotools")
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-6)
