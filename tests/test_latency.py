"""One document alone: its answer, and the time that a run records for it."""

import csv
import io

import numpy as np
import pytest
from scipy.sparse import csr_matrix, random

from hbench import Documents, kernels
from hbench.matrices import matrix_of
from hbench.text.counts import Vocabulary

ANSWER = "return [0] * len(documents)"


@pytest.mark.parametrize("count", [1, 2, 70, 5000])
@pytest.mark.parametrize("documents", [1, 400])
def test_pairs_are_scored_rightly_however_few_they_are(count, documents):
    rng = np.random.default_rng(count)
    weights, vectors = (random(n, 30, 0.3, "csr", np.float32, rng) for n in (count, documents))
    nodes, bias = rng.integers(-1, count, (documents, 9)), rng.random(count)
    table = (vectors @ weights.T).toarray() + bias
    expected = np.take_along_axis(table, nodes, 1) * (nodes >= 0)
    assert kernels.Linear(weights, bias).scores(vectors, nodes) == pytest.approx(expected, 1e-5)


def test_a_matrix_that_skipped_scipys_checks_is_like_any_other():
    parts = np.array([1, 2, 3], np.float32), np.array([2, 0, 2]), np.array([0, 0, 3])
    usual, quick = csr_matrix(parts, (2, 4), copy=True), matrix_of(*parts, 4)
    assert vars(quick).keys() == vars(usual).keys()
    quick.check_format()
    np.testing.assert_equal((quick @ quick.T).toarray(), (usual @ usual.T).toarray())


def test_recounting_adds_up_repeats_and_drops_zeros_and_unknown_terms():
    counts = csr_matrix(([1, 0, 2, 4, 5], [0, 1, 0, 2, 3], [0, 5, 5]), (2, 4), np.float32)
    known = Vocabulary(["d", "b", "a"]).recount(Documents(counts, list("abcd"))).counts
    assert (known.indices.tolist(), known.data.tolist()) == ([0, 2], [5, 3])
    assert known.indptr.tolist() == [0, 2, 2]


@pytest.mark.slow
def test_latency_is_apart_from_predicts_costs_and_log_and_ranks_the_board(project):
    alone = "print('asked'); kept = b'x' * 300 * 2**20; time.sleep(0.3)"
    slow = f"len(documents) == 1 and exec({alone!r}); {ANSWER}"
    files = project.plugin("slow", top="import time", predict=slow), project.plugin("quick")
    slow, quick = project.submit(*files)
    assert slow["predict"]["latency_ms"] >= 300 > quick["predict"]["latency_ms"] > 0
    assert slow["predict"]["seconds"] < 0.3
    assert slow["predict"]["peak_mb"] < 300
    assert "asked" not in slow["log"]

    board = "board", "-d", "shop", "--sort", "latency_ms"
    rows = list(csv.DictReader(io.StringIO(project.run(*board, "--format", "csv").out)))
    assert [row["method"] for row in rows] == ["quick", "slow"]
    assert float([*rows[1].values()][-1]) == slow["predict"]["latency_ms"]
    assert "Latency" in project.run(*board).out


@pytest.mark.parametrize("fault", ["1 / 0", "os._exit(3)", "time.sleep(99)"])
@pytest.mark.slow
def test_a_method_that_fails_on_one_document_alone_keeps_its_run(project, fault):
    predict = f"len(documents) == 1 and {fault}; {ANSWER}"
    file = project.plugin("picky", top="import os, time", predict=predict)
    [run] = project.submit(file, "--timeout", 4)
    assert (run["status"], run["predict"]["latency_ms"]) == ("ok", None)
