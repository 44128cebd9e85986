"""What a table's label cells mean, and data on which no score would mean anything."""

import csv
import json

import pandas as pd
import pytest

import hbench
from hbench import Table, UsageError
from hbench.api.sources import find_problem, find_source
from support import SHOP, corpus, write_table


def paths_of(folder, labels, column="label", **choices):
    rows = (json.dumps({"text": "x", column: label}) for label in labels)
    (folder / "data.jsonl").write_text("\n".join(rows))
    dataset = find_source(Table(folder / "data.jsonl", **choices)).load()
    return [dataset.taxonomy.label(node) for node in dataset.splits["train"].labels]


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        ([["sport", "news"], ["news", "sport"]], ("news", "sport")),
        ([["news", "sport"], ["sport"], ["news"]], ("news", "sport")),
        (['["sport", "news"]', "['news', 'sport']"], ("news", "sport")),
    ],
)
def test_lists_that_are_sets_are_not_read_as_paths(labels, classes):
    dataset = find_source(pd.DataFrame({"text": "x", "label": labels})).load()
    assert dataset.taxonomy.names == classes
    assert dataset.splits["train"].labels[0].nnz == 2


def test_lists_are_paths_by_the_data_the_column_the_taxonomy_or_the_option(tmp_path):
    shoes = [["Men", "Shoes"], ["Women", "Shoes"], ["Men"], ["Men", "Men"]]
    assert paths_of(tmp_path, shoes) == ["Men > Shoes", "Women > Shoes", "Men", "Men > Men"]
    crossed, expected = [["A", "B"], ["B", "A"]], ["A > B", "B > A"]
    (tree := tmp_path / "tree.txt").write_text("A > B\nB > A\nC\n")
    for choices in ({"lists": "paths"}, {"column": "path"}, {"taxonomy": tree}):
        assert paths_of(tmp_path, crossed, **choices) == expected
    with pytest.raises(UsageError, match=r"line 3: .* --lists sets or --lists paths"):
        paths_of(tmp_path, [*crossed, ["A", "C"]], taxonomy=tree)


@pytest.mark.parametrize("label", [["A >> B >> C"], '["A >> B >> C"]', "A >> B >> C"])
@pytest.mark.parametrize("separator", [">>", None])
def test_a_separator_cuts_the_label_in_a_list(tmp_path, label, separator):
    assert paths_of(tmp_path, [label], separator=separator) == ["A > B > C"]


def test_an_object_stands_for_its_name_or_is_refused(tmp_path):
    path = [{"id": 1, "name": "A", "top": True}, {"id": 2, "name": "B"}]
    found = paths_of(tmp_path, [path, json.dumps(path), repr(path), path[0]])
    assert found == ["A > B", "A > B", "A > B", "A"]
    with pytest.raises(UsageError, match=r"line 1: .* an object with no 'name'"):
        paths_of(tmp_path, [[{"id": 1}]])


def test_an_arrow_is_one_however_it_is_spaced(tmp_path):
    typed = ["A > B", "A >B", "A> B", "A>B", "A > B >C", "A >D", "A > B >50in"]
    expected = [*["A > B"] * 4, "A > B > C", "A > D", "A > B >50in"]
    assert paths_of(tmp_path, typed) == expected
    assert paths_of(tmp_path, ["1 > 2", "1 >2"]) == ["1 > 2", "1 > 2"]


def test_bad_labels_are_left_out_on_request_and_counted(tmp_path, shared):
    (tree := tmp_path / "tree.txt").write_text("A > B\n")
    with pytest.raises(UsageError, match=r"line 2: 'Z' is not in .* --skip-bad-labels"):
        paths_of(tmp_path, ["B", "Z"], taxonomy=tree)
    options = {"taxonomy": tree, "skip_bad_labels": True}
    assert paths_of(tmp_path, ["B", "Z", None, [], "A"], **options) == ["A > B", "A"]
    with pytest.raises(UsageError, match="No train row has a known label"):
        paths_of(tmp_path, ["Z"], **options)
    with pytest.raises(UsageError, match="several labels"):
        paths_of(tmp_path, ["B", "A;B"], **options)
    shop = Table(shared / "data/formats/woocommerce-products.csv", skip_bad_labels=True)
    dataset = find_source(shop).load()
    assert len(dataset.splits["train"]) == 15
    assert "9 rows left out" in dataset.note


def test_flipkart_has_one_path_a_row(shared):
    file = shared / "data/formats/flipkart-sample.csv"
    tree = find_source(Table(file, label="product_category_tree", separator=">>")).load().taxonomy
    assert (tree.depths == 1).sum() == 16


@pytest.mark.parametrize("split", ["train", "test"])
def test_a_split_without_a_term_is_refused(project, split):
    write_table(project.folder / f"shop/{split}.csv", [("!?", SHOP[0]), ("", SHOP[1])])
    with pytest.raises(UsageError, match=f"None of the 2 {split} documents has a term"):
        find_problem("shop/", "test")


def test_many_documents_without_a_term_are_reported(project):
    write_table(project.folder / "shop/train.csv", corpus(SHOP, 2, 0) + [("--", SHOP[0])] * 5)
    write_table(project.folder / "shop/test.csv", [("unheard", SHOP[0]), ("靴", SHOP[1])])
    assert [finding.split(" (")[0] for finding in find_problem("shop/", "test").findings] == [
        "5 of 15 train documents are without a term",
        "2 of 2 test documents share no term with training.",
    ]


@pytest.mark.parametrize("table", ["train.csv", "shop_train.csv", "train.tsv"])
def test_an_export_never_lands_among_a_data_sets_files(project, table):
    write_table(project.folder / "own" / table, corpus(SHOP, 9, 0))
    with pytest.raises(UsageError, match=f"{table} exists"):
        hbench.export_dataset("own/", "own")
    assert [file.name for file in (project.folder / "own").iterdir()] == [table]


def test_exported_labels_score_as_all_right(project):
    write_table(project.folder / "t.csv", corpus([["TV/Audio"], ["Hats"], ["Bags, big"]], 9, 0))
    hbench.export_dataset("t.csv", "out")
    with (project.folder / "out/test.csv").open(newline="") as file:
        labels = [row["path"] for row in csv.DictReader(file)]
    (project.folder / "answers.txt").write_text("\n".join(labels))
    assert hbench.score("answers.txt", "t.csv")["accuracy"] == 1


@pytest.mark.parametrize("column", ["id", "Product ID", "productId", "Unnamed: 0"])
def test_a_row_number_is_not_taken_for_the_text(tmp_path, column):
    (tmp_path / "t.csv").write_text(f"{column},l1\n1,A\n2,B\n")
    with pytest.raises(UsageError, match="Pass --text"):
        find_source(tmp_path / "t.csv").load()
