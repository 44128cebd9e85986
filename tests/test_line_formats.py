"""fastText, LibMultiLabel and the vector forms."""

import bz2
import os

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

from hbench import Table, UsageError
from hbench.api.sources import find_source
from hbench.labels import label_matrix


def loaded(source, **choices):
    return find_source(Table(source, **choices)).load()


def sets_of(dataset, split="train"):
    tree = dataset.taxonomy
    matrix = label_matrix(dataset.splits[split].labels, len(tree))
    return [{tree.names[node] for node in row.indices} for row in matrix]


def terms_of(dataset, split="train"):
    documents = dataset.splits[split].documents
    terms = np.array(documents.vocabulary, int)
    return [dict(zip(terms[row.indices], row.data, strict=True)) for row in documents.counts]


def folder_of(folder, files):
    for name, content in files.items():
        (folder / name).write_text(content)
    return folder


TEXTS = ["the first of all the texts at 12:30", 'a "second, text', "a third text"]


@pytest.mark.parametrize(
    ("names", "lines"),
    [
        (("x.train", "x.valid"), "__label__a __label__b {}\n__label__b {}\n\n{} __label__c\n"),
        (("train.txt", "valid.txt"), "1\ta b\t{}\n2\tb\t{}\r\n3\tc\t{}"),
        (("x_train.tsv", "x_dev.tsv"), '"b a"\t"{}"\t\nb\t{}\t\nc\t{}\t\n'),
    ],
    ids=["fasttext", "libmultilabel", "quoted and without ids"],
)
def test_labelled_lines_alone_and_in_a_folder_with_a_taxonomy(tmp_path, names, lines):
    files = dict.fromkeys(names, lines.format(*TEXTS)) | {"taxonomy.txt": "t > a\nt > b\nc\n"}
    alone, whole = loaded(folder_of(tmp_path, files) / names[0]), loaded(tmp_path)
    assert list(alone.splits["train"].documents) == TEXTS
    assert sets_of(alone) == sets_of(whole, "validation") == [{"a", "b"}, {"b"}, {"c"}]
    assert (alone.taxonomy.height, whole.taxonomy.height) == (1, 2)


@pytest.mark.parametrize(
    "content",
    [
        "topic\twords\nsport\tthe match was won at last\n",
        "the match was won at last\tsport\nthe vote was lost again\tnews\n",
        "Men > Hats\ta warm hat for the winter\nMen > Shoes\tboots of red leather\n",
        "Home Office\ta desk of oak and steel\nHome Office\ta lamp for the desk\n",
    ],
)
def test_another_table_is_not_taken_for_libmultilabels(tmp_path, content):
    with pytest.raises(UsageError, match="has the columns"):
        loaded(folder_of(tmp_path, {"a.txt": content}) / "a.txt")


@pytest.mark.parametrize(
    "content",
    [
        "545, 32 8:1 0:2\n32 18:0.5\n",
        "Data\n545,32 0:2 8:1 \r\n32\t18:5e-1",
        "2 19 600\n32,545,32 0:2 8:1\n32 18:.5\n",
        "# A comment\n32,545 0:1 8:1 0:1 # 9:9\n\n32 18:0.5\n",
    ],
    ids=["lshtc", "kaggle", "extreme", "libsvm"],
)
def test_each_form_of_vectors_whatever_the_suffix(tmp_path, content):
    (tmp_path / "a.csv").write_text(content)
    (tmp_path / "a.svm.bz2").write_bytes(bz2.compress(content.encode()))
    reading, writing = os.pipe()
    with os.fdopen(writing, "w") as pipe:
        pipe.write(content)
    with os.fdopen(reading):
        for source in (tmp_path / "a.csv", tmp_path / "a.svm.bz2", f"/dev/fd/{reading}"):
            dataset = loaded(source)
            assert sets_of(dataset) == [{"32", "545"}, {"32"}]
            assert terms_of(dataset) == [{0: 2, 8: 1}, {18: 0.5}]


def test_what_scikit_learn_writes_is_read_back_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr("hbench.data.lines.vectors._BLOCK_CHARACTERS", 300)
    rng = np.random.default_rng(0)
    vectors = sparse.csr_matrix(rng.lognormal(0, 6, (60, 30)) * (rng.random((60, 30)) < 0.3))
    labels = rng.random((60, 5)) < 0.3
    dump_svmlight_file(vectors, labels * 1, str(tmp_path / "a"), multilabel=True, comment="x")
    dataset = loaded(tmp_path / "a")
    assert sets_of(dataset) == [set(map(str, np.flatnonzero(row))) for row in labels]
    assert terms_of(dataset) == [
        dict(zip(row.indices, row.data.astype(np.float32), strict=True)) for row in vectors
    ]
    assert len(loaded(tmp_path / "a", skip_bad_labels=True).splits["train"]) == labels.any(1).sum()


def test_a_folder_of_sets_with_a_graph_that_has_a_cycle(tmp_path):
    files = {"x_train.txt": "3, 4 7:1\n9 7:1\n4 8:1\n", "x_test.txt": "3 7:2\n"}
    folder_of(tmp_path, files | {"hierarchy.txt": "1 2\n2 3\n2 4\n1 4\n3 2\n"})
    with pytest.raises(UsageError, match="line 2: category '9' is not in"):
        loaded(tmp_path)
    dataset = loaded(tmp_path, skip_bad_labels=True)
    assert (sets_of(dataset), sets_of(dataset, "test")) == ([{"3", "4"}, {"4"}], [{"3"}])
    assert terms_of(dataset) == [{7: 1}, {8: 1}]
    assert "1 line left out" in dataset.note


@pytest.mark.parametrize(("zeros", "kept"), [(range(1, 9), False), ([1, 2] * 4, True)])
def test_feature_zero_is_dropped_only_where_it_numbers_the_documents(tmp_path, zeros, kept):
    (tmp_path / "a.txt").write_text("".join(f"{zero // 2} 0:{zero} 7:1\n" for zero in zeros))
    assert {0 in terms for terms in terms_of(loaded(tmp_path / "a.txt"))} == {kept}


@pytest.mark.parametrize(
    ("name", "shape"),
    [("cooking.stackexchange.txt", (15_404, 736)), ("lshtc4-subset.csv", (1_500, 6_035))],
)
def test_published_samples(shared, name, shape):
    assert loaded(shared / "data/formats" / name).splits["train"].labels.shape == shape
