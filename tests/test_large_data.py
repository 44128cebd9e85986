"""Working in blocks and batches, and the other ways to spare time, change no result."""

import numpy as np
import pytest
from scipy import sparse

from hbench import Documents, Split, Table, Taxonomy, UsageError, kernels
from hbench.api.sources import find_source
from hbench.data.fingerprints import split_hash
from hbench.data.splits import document_digests


@pytest.mark.parametrize("bad", ["1 2 3:1", "1, 3:1", "1 3:", "1 2:-1", "1 1:1\x002:2"])
def test_a_bad_line_of_a_later_block_is_named(tmp_path, monkeypatch, bad):
    monkeypatch.setattr("hbench.data.lines.vectors._BLOCK_CHARACTERS", 30)
    lines = ["1, é 2:3\t4:5", "", "# 1:1", " 7:1", "2 1:1 # a comment"] * 5
    (tmp_path / "a").write_text("\n".join([*lines, bad, *lines]), encoding="utf-8")
    with pytest.raises(UsageError, match="line 26: expected"):
        find_source(Table(tmp_path / "a")).load()


def test_digests_and_hashes_do_not_depend_on_batches(monkeypatch):
    counts = sparse.random(40, 9, 0.3, "csr", np.float32, random_state=0)
    split = Split(Documents(counts, list("abcdefghi")), np.zeros(40, int))
    whole = document_digests(split).tolist(), split_hash(split)
    monkeypatch.setattr("hbench.data.splits._DOCUMENTS_PER_BATCH", 7)
    monkeypatch.setattr("hbench.data.fingerprints._NUMBERS_PER_BATCH", 7)
    assert (document_digests(split).tolist(), split_hash(split)) == whole


@pytest.mark.parametrize("held", [0, 10**6])
def test_a_graphs_ancestors_are_the_same_whether_or_not_they_are_held(monkeypatch, held):
    monkeypatch.setattr("hbench.taxonomy._MOST_ANCESTORS_HELD", held)
    graph = Taxonomy(tuple("abcde"), [-1, 0, -1, 2, 1], extra_edges=[(1, 3)])
    found = graph.with_ancestors(sparse.csr_matrix([[0, 0, 0, 0, 1], [1, 0, 0, 1, 0], [0] * 5]))
    assert [row.indices.tolist() for row in found] == [[0, 1, 2, 3, 4], [0, 2, 3], []]


@pytest.mark.parametrize("k", [1, 7, 60])
def test_a_search_keeps_ties_in_order(k):
    values = np.random.default_rng(k).choice([1e-30, 0.5, 1, 1.01, 1e30], (200, 1))
    found = kernels.Index.of(sparse.csr_matrix(values)).search(sparse.csr_matrix([[1], [2]]), k)
    assert (found.nodes == np.argsort(-values[:, 0], kind="stable")[:k]).all()


def test_a_shortlist_for_sets_has_each_common_class_once():
    vectors = sparse.random(200, 50, 0.1, "csr", np.float32, random_state=0)
    labels = sparse.random(200, 40, 0.1, "csr", np.float32, random_state=1).sign()
    shortlist = kernels.Shortlist.fit(vectors, labels)
    common = shortlist.classes[: shortlist.common]
    assert len(common) == 5
    assert ((shortlist(vectors, 12)[:, :, None] == common).sum(axis=1) == 1).all()
