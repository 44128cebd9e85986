"""Each form of taxonomy file, as it is published."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hbench
from hbench import Dataset, Table, UsageError
from hbench.api.sources import find_problem, find_source
from hbench.data.names import Lookup
from hbench.data.problem import TASK_FILE, load_task
from support import SHOP, corpus, require, write_table

BOOK = "id,parent,title,description\n1,,Men,\n2,1,Shoes,For feet\n3,1,Hats,\n4,,Toys,\n"
TITLED = {"1": "Men", "1 > 2": "Men > Shoes", "1 > 3": "Men > Hats", "4": "Toys"}
NAICS = {"taxonomy": "naics/2-6 digit_2022_Codes.xlsx", "code_levels": (2, 3, 4, 5)}
ONET = {"taxonomy": "onet/Occupation Data.txt", "code_levels": "2,4,6"}


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def load(content, labels=(), name="book.csv", **choices):
    """A taxonomy with a row for each label, or alone."""
    if content is not None:
        Path(name).write_text(content, encoding="utf-8")
    frame = pd.DataFrame({"text": "x", "label": list(labels)}) if labels else None
    return find_source(Table(frame, taxonomy=content is not None and name, **choices)).load()


def published(shared, taxonomy, data=None, **choices):
    folder = shared / "data"
    return find_source(Table(data and folder / data, taxonomy=folder / taxonomy, **choices)).load()


def titled(dataset):
    tree = dataset.taxonomy
    return {tree.label(node): tree.title_label(node) for node in range(len(tree))}


def levels(taxonomy):
    return np.bincount(taxonomy.depths)[1:].tolist()


def several_parents(taxonomy):
    return int((taxonomy.parent_matrix.getnnz(axis=1) > 1).sum())


@pytest.mark.parametrize(
    "content",
    [
        BOOK,
        "Our categories\n\n" + BOOK.replace(",", "\t"),
        "sep=;\n" + BOOK.replace(",", ";"),
        "Seq. No.,Category ID,parentId,Name\n9,1,0,Men\n8,2,1,Shoes\n7,3,1,Hats\n6,4,0,Toys\n",
        "code,parent,description\n1,1,Men\n2,1,Shoes\n3,1,Hats\n4,4,Toys\n",
        "code,name,parent\n1,Men,\n2,Shoes,Men\n3,Hats,Men\n4,Toys,\n",
        "code,name,parent\n1,Men,TOP\n2,Shoes,1\n3,Hats,1\n4,Toys,TOP\n",
        "id,Level 1,Level 2\n1,Men,\n2,Men,Shoes\n3,Men,Hats\n4,Toys,\n",
        "id,path\n1,Men\n2,Men > Shoes\n3,Men > Hats\n4,Toys\n",
        "id,name,path\n1,Men,1\n2,Shoes,1/2\n3,Hats,1/3\n4,Toys,4\n",
        "# Version 1\n1 - Men\n2 - Men > Shoes\n3 - Men > Hats\n4 - Toys\n",
        "4   : Toys\n3   : Men > Hats\n2   : Men > Shoes\n1   : Men\n",
        "1\tMen\n2\tMen > Shoes\n3\tMen > Hats\n4\tToys\n",
    ],
)
def test_ids_and_titles_are_read_from_each_form(content):
    dataset = load(content, ["2", "Hats", "Men > Shoes", "1 > 3", "Toys"])
    assert titled(dataset) == TITLED
    assert dataset.splits["train"].labels.tolist() == [1, 2, 1, 2, 3]


def test_a_code_book_may_be_any_table_and_its_columns_may_be_named():
    load(BOOK)
    frame = pd.read_csv("book.csv").set_axis(["Nr", "Über", "Bezeichnung", "Text"], axis=1)
    frame.to_parquet("a.parquet")
    frame.to_json("a.jsonl", orient="records", lines=True)
    with pd.ExcelWriter("a.xlsx") as book:
        frame.head(1).to_excel(book, sheet_name="Notes")
        frame.to_excel(book, sheet_name="Codes", startrow=2)
    columns = dict(zip(("id", "parent", "title", "description"), frame.columns, strict=True))
    for name, sheet in (("a.parquet", None), ("a.jsonl", None), ("a.xlsx", "Codes")):
        table = Table(taxonomy=name, taxonomy_column=columns, taxonomy_sheet=sheet)
        dataset = find_source(table).load()
        assert titled(dataset) == TITLED
        assert dataset.class_texts == ["Men", "Shoes\nFor feet", "Hats", "Toys"]
    with pytest.raises(UsageError, match="--taxonomy-sheet"):
        find_source(Table(taxonomy="a.xlsx")).load()
    with pytest.raises(UsageError, match=r"'Nr', 'Über'.* --taxonomy-column id=NAME"):
        find_source(Table(taxonomy="a.parquet")).load()


@pytest.mark.parametrize(
    "content",
    [
        "Shop tree\nparent;child\nMen;Shoes\nMen;Hats\n",
        "sep=;\nparent;child\nMen;Shoes\nMen;Hats\n",
        "Shop tree\n\nchild,parent\nShoes,Men\nHats,Men\n",
        "sep=;\nMen;Shoes\nMen;Hats\n",
        "parent_id,child_id\nMen,Shoes\nMen,Hats\n",
        "name,parent\nMen,\nShoes,Men\nHats,Men\n",
        "Level 1,Level 2\nMen,Shoes\nMen,Hats\n",
        "Category\nMen > Shoes\nMen >Hats\n",
        '"Men > Shoes"\n"Men > Hats"\n',
        '["Men", "Shoes"]\n["Men", "Hats"]\n',
    ],
)
def test_a_title_or_a_header_is_no_category(content):
    dataset = load(content, ["Shoes"])
    assert list(titled(dataset)) == ["Men", "Men > Hats", "Men > Shoes"]
    assert not any(dataset.class_texts)


def test_a_table_of_code_title_and_description_is_no_chain():
    dataset = load("code,title,description\nA1,Hats,Warm\nB2,Bags,Big\n", ["Hats", "Bags"])
    assert titled(dataset) == {"A1": "Hats", "B2": "Bags"}


def test_names_that_look_like_another_form_stay_names():
    numbered = load("01 - Food > Bread\n01 - Food > Milk\n02 - Toys > Cars\n", ["Bread"])
    assert "01 - Food > Bread" in titled(numbered)
    assert list(titled(load("Pet food\nToys\n", ["Pet food"]))) == ["Pet food", "Toys"]
    gids = "gid://s/a   : Pets\ngid://s/a-1 : Pets > TV/Audio\n"
    assert load(gids, ["gid://s/a-1", "TV/Audio"]).splits["train"].labels.tolist() == [1, 1]


@pytest.mark.parametrize(
    ("content", "labels", "message"),
    [
        ("A1,Hats,Warm\nB2,Bags,Big\n", ["A1"], "a table of codes, with no known header"),
        ("Nr;Wort\n1;Hut\n2;Tasche\n", ["Hut"], "--taxonomy-column"),
        ("id,code,title\n1,A,Hats\n", ["A"], "--taxonomy-column id=NAME"),
        (BOOK + "5,9,Cars,\n", ["2"], "line 6: the parent '9' is not the id of any row"),
        (BOOK + "2,4,Boots,\n", ["2"], "line 6: '2' has two titles"),
        (BOOK + ",1,Cars,\n", ["2"], "line 6: this row has no id"),
        (BOOK + "5,4,Hats,\n", ["Hats"], "could be '1 > 3' or '4 > 5'. Write its id"),
        (BOOK.replace("1,,", "1,2,"), ["2"], "a cycle, 1 > 2 > 1"),
        ("Shoes,Men\nHats,Men\nBags,Men\n", ["Shoes", "Hats"], "each child before its parent"),
        ("Men,Shoes,Boots\nWomen,Shoes,Heels\n", ["Boots"], "line 2: 'Shoes' is under both"),
        ("Men\n  Shoes\n  Hats\nToys\n", ["Shoes"], "line 2: an indented outline"),
        ("Tree\n1 - A\n2 - A > B\n", ["2"], "line 1: this line has no id"),
        ("".join(f"{n} {n + 1}\n" for n in range(100)), ["1"], "limit of 100 levels"),
        ("Our tree\n\nMen,Shoes\nMen,Hats\n", ["Hats"], "line 1: 'Our tree' seems to be a title"),
        ("Our tree\n\nMen > Hats\n", ["Hats"], "line 1: 'Our tree' seems to be a title"),
        ('parent,child\nMen,"Shoes\nMen,Hats\n', ["Hats"], "line 2: a quote"),
        ("id,title\n", ["1"], "has no categories"),
    ],
)
def test_what_fits_no_form_is_refused_with_the_cause(content, labels, message):
    with pytest.raises(UsageError, match=message):
        load(content, labels)


def test_serial_ids_make_no_levels_and_a_top_row_may_be_its_own_parent():
    assert levels(load("id,title\n1,a\n2,b\n10,c\n11,d\n").taxonomy) == [4]
    assert titled(load("id,parent\nall,all\nx,all\n")) == {"all": "all", "all > x": "all > x"}


def test_a_label_is_a_path_through_any_parent():
    dataset = load(BOOK + "2,4,Shoes,\n", ["1 > 2", "4 > 2", "Toys > Shoes", ["Men", "Shoes"]])
    assert dataset.splits["train"].labels.tolist() == [1] * 4
    assert Lookup(dataset.taxonomy).matches("Toys > Hats") == []


def test_levels_are_cut_from_codes_with_or_without_a_file():
    alone = load(None, ["010121", "0101", "02"], code_levels="2,4,6")
    assert list(titled(alone)) == ["01", "01 > 0101", "01 > 0101 > 010121", "02"]
    ranged = load("code,title\n31-33,a\n311,b\n321,c\n11-20,d\n11-2011,e\n", code_levels=[2, 5])
    assert {"31-33 > 311", "31-33 > 321", "11 > 11-20 > 11-2011"} < set(titled(ranged))
    with pytest.raises(UsageError, match="rising lengths"):
        Table("x", code_levels="4,2")
    with pytest.raises(UsageError, match="'A > B' is a path"):
        load(None, ["A > B"], code_levels="1")


def test_lshtc_breaks_its_cycles_unasked():
    Path("task").mkdir()
    Path("task/cat_hier.txt").write_text("1 2\n2 3\n3 2\n1 4\n4 3\n")
    for split in ("train", "test"):
        Path(f"task/{split}.txt").write_text("3 1:1\n4 2:1\n")
    benchmark = find_problem("task/", "test").benchmark
    assert benchmark.taxonomy.parent_matrix.nnz == 4
    hbench.export_dataset("task/", "out")
    assert find_problem("out/", "test").benchmark.fingerprint == benchmark.fingerprint


def test_googles_taxonomy(shared):
    tree = published(shared, "formats/google-taxonomy-with-ids.en-US.txt").taxonomy
    assert (len(tree), levels(tree)[0]) == (5595, 21)
    labels = "3237", "Live Animals", "Animals & Pet Supplies > Live Animals"
    assert {tree.names[Lookup(tree).node(label)] for label in labels} == {"3237"}


def test_iabs_taxonomy(shared):
    tree = published(shared, "formats/iab-content-3.1.tsv").taxonomy
    assert (len(tree), levels(tree)[0]) == (704, 37)


def test_naics(shared):
    index = {"data": "naics/2022_NAICS_Index_File.xlsx", "label": "NAICS22"}
    dataset = published(shared, **NAICS, **index, skip_bad_labels=True)
    assert levels(dataset.taxonomy) == [20, 96, 308, 689, 1012]
    assert "25 rows left out" in dataset.note
    assert "id from '2022 NAICS US Code'" in dataset.note


def test_onet(shared):
    dataset = published(shared, **ONET, data="onet/Alternate Titles.txt", text="Alternate Title")
    tree = dataset.taxonomy
    assert (len(tree.leaves), len(dataset.splits["train"])) == (1016, 52754)
    assert all(dataset.descriptions[n] and tree.titles[n] != tree.names[n] for n in tree.leaves)


def test_mesh(shared):
    tree = published(shared, "pubmed-mesh/taxonomy.csv").taxonomy
    assert (len(tree), several_parents(tree)) == (12740, 3856)


def test_edam(shared):
    require("obonet", "ontologies")
    dataset = published(shared, "formats/EDAM_1.2.obo")
    tree = dataset.taxonomy
    assert (len(tree), tree.parent_matrix.nnz, several_parents(tree)) == (2254, 3045, 713)
    text = dataset.class_texts[Lookup(tree).node("EDAM_topic:0753")]
    assert text == "Metabolic pathways\nTopic concerning metabolic pathways."


@pytest.mark.parametrize(
    ("language", "title"),
    [(None, "runology"), ("fi", "runologia"), ("sv", "runologi")],
)
def test_yso(shared, language, title):
    require("rdflib", "ontologies")
    turtle, xml = (
        published(shared, f"formats/yso-archaeology.{kind}", taxonomy_language=language).taxonomy
        for kind in ("ttl", "rdf")
    )
    assert turtle == xml
    assert (len(xml), xml.parent_matrix.nnz) == (130, 51)
    assert xml.titles[Lookup(xml).node("http://www.yso.fi/onto/yso/p29406")] == title


def test_obo_leaves_out_obsolete_terms_and_other_relations():
    require("obonet", "ontologies")
    dataset = load(
        'ontology: x\n[Term]\nid: X:1\nname: Top\ndef: "A \\"top\\" term." [ref]\n'
        "[Term]\nid: X:2\nname: Low\n\nis_a: X:1 ! Top\nis_a: X:3\nrelationship: part_of X:4\n"
        "[Term]\nid: X:3\nis_obsolete: true\n",
        name="x.obo",
    )
    assert titled(dataset) == {"X:1": "Top", "X:1 > X:2": "Top > Low"}
    assert dataset.descriptions == ['A "top" term.', ""]
    with pytest.raises(UsageError, match=r"Cannot read x\.obo as OBO"):
        load("not an ontology\n", name="x.obo")


def test_skos_asks_for_a_language_and_leaves_out_deprecated_concepts():
    require("rdflib", "ontologies")
    turtle = """@prefix s: <http://www.w3.org/2004/02/skos/core#> .
        <a> a s:Concept; s:prefLabel "Hut"@de, "Hattu"@fi; s:narrower <b>, <c>;
            s:definition "Warm"@de, "Lämmin"@fi .
        <b> a s:Concept; s:prefLabel "Lakki"@fi .
        <c> a s:Concept; <http://www.w3.org/2002/07/owl#deprecated> true ."""
    with pytest.raises(UsageError, match=r"titles in de, fi\. Choose with --taxonomy-language"):
        load(turtle, name="x.ttl")
    assert load(turtle, name="x.ttl", taxonomy_language="de").class_texts == ["Hut\nWarm", "Lakki"]
    with pytest.raises(UsageError, match=r"Cannot read x\.ttl as SKOS"):
        load(turtle[:-9], name="x.ttl")


def coded_folder(book=BOOK + "2,4,Shoes,\n"):
    write_table(Path("coded/train.csv"), corpus([["2"], ["3"]], 9, 0))
    Path("coded/taxonomy.csv").write_text(book)
    return "coded/"


def test_a_folders_own_taxonomy_is_used_and_reaches_the_method():
    problem = find_problem(coded_folder(), "test")
    task = load_task(problem.folder / TASK_FILE)
    assert task.descriptions.texts == ["Men", "Shoes\nFor feet", "Hats", "Toys"]
    assert "feet" in task.documents.vocabulary
    assert task.taxonomy.extra_edges.tolist() == [[1, 3]]
    edited = find_problem(coded_folder(BOOK + "2,4,Shoes,\n5,,Cars,\n"), "test")
    assert edited.benchmark.fingerprint != problem.benchmark.fingerprint


@pytest.mark.parametrize(
    ("paths", "name", "content"),
    [
        (SHOP, "taxonomy.txt", "".join(f"{' > '.join(p)}\n" for p in [*SHOP, ["Unused"]])),
        ([["Pet food"], ["1 - Toys"]], "taxonomy.txt", "1 - Toys\nPet food\nUnused\n"),
        (SHOP[:2], "taxonomy.csv", "parent,child\nMen,Shoes\nMen,Hats\nMen,Unused\n"),
    ],
)
def test_a_folders_taxonomy_that_only_repeats_the_labels_changes_nothing(paths, name, content):
    write_table(Path("old/train.csv"), corpus(paths, 9, 0))
    before = find_problem("old/", "test").benchmark.fingerprint
    Path("old", name).write_text(content)
    assert find_problem("old/", "test").benchmark.fingerprint == before


def described(paths=SHOP):
    return Dataset.from_texts(
        train=corpus(paths, 9, 0),
        titles={"Hats": "Headwear"},
        descriptions={("Men", "Shoes"): 'For "feet",\nall', ("New", "TV/Audio > 5"): "Unseen"},
    )


def test_from_texts_takes_titles_and_descriptions():
    dataset = described()
    texts = dict(zip(titled(dataset), dataset.class_texts, strict=True))
    assert {label: text for label, text in texts.items() if text} == {
        "Men > Hats": "Headwear",
        "Men > Shoes": 'For "feet",\nall',
        "New > TV/Audio > 5": "Unseen",
    }
    with pytest.raises(ValueError, match="2 nodes are named 'Shoes'"):
        Dataset.from_texts(train=corpus(SHOP, 1, 0), titles={"Shoes": "Footwear"})


@pytest.mark.parametrize(
    "make",
    [
        coded_folder,
        described,
        lambda: described(SHOP[:2]),
        lambda: Dataset.from_texts(train=corpus([["a > b"], ["a", "b"], ["[1]"], ["0"]], 9, 0)),
        lambda: Dataset.from_texts(
            train=corpus([["Root", "a|b"], ["Root", "a"], ["Root", "b"]], 9, 0)
        ),
    ],
)
def test_an_export_keeps_titles_descriptions_edges_and_unused_classes(make):
    dataset = make()
    hbench.export_dataset(dataset, "out")
    before, after = (find_problem(each, "test").benchmark for each in (dataset, "out/"))
    assert after.taxonomy == before.taxonomy
    assert after.fingerprint == before.fingerprint


def test_a_code_book_alone_is_shown_by_title_and_cannot_be_scored(project):
    Path("book.csv").write_text(BOOK.replace("title", "Wort"))
    options = "--taxonomy", "book.csv", "--taxonomy-column", "title=Wort", "--break-cycles"
    shown = project.run("datasets", "show", *options).out
    assert "Shoes (1)" in shown
    assert "0 train" in shown
    with pytest.raises(UsageError, match="no labelled text"):
        find_problem(Table(taxonomy="book.csv"), "test")


def test_the_choices_are_remembered_and_the_audit_speaks_in_titles(project, monkeypatch):
    monkeypatch.setenv("HBENCH_HOME", str(project.folder / "home"))
    Path("book.csv").write_text("Nr,title\n1,Men\n11,Hats\n12,Bags\n")
    Path("t.csv").write_text("text,code\nhat,11\nHat,12\nnone,99\n")
    options = "--taxonomy-column", "id=Nr", "--code-levels", "1", "--skip-bad-labels"
    project.run("datasets", "add", "mine", "t.csv", "--taxonomy", "book.csv", *options)
    audit = json.loads(project.run("datasets", "show", "mine", "--json").out)
    assert "'hat' in Men > Hats" in audit["findings"][0]
    assert audit["nodes_by_level"] == [1, 2]
