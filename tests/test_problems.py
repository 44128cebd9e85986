import os
from collections import Counter

import pytest

from hbench.api.sources import find_problem, find_source
from hbench.data.problem import ANSWERS_FILE, TASK_FILE, load_task
from hbench.text.tokens import tokenize
from support import write_table


def test_an_edit_that_keeps_size_and_time_is_noticed(project):
    before, file = find_problem("shop/", "test"), project.folder / "shop/train.csv"
    times = file.stat()
    file.write_bytes(file.read_bytes().replace(b"w1", b"v1"))
    os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert find_problem("shop/", "test").benchmark.fingerprint != before.benchmark.fingerprint


def test_the_same_data_saved_another_way_has_the_same_fingerprint(project):
    before, file = find_problem("shop/", "test"), project.folder / "shop/train.csv"
    file.write_text(file.read_text().replace(",", ";"), encoding="utf-8-sig")
    assert find_problem("shop/", "test").benchmark.fingerprint == before.benchmark.fingerprint


@pytest.mark.parametrize("name", [TASK_FILE, ANSWERS_FILE])
def test_a_damaged_cache_is_rebuilt(project, name):
    before = find_problem("shop/", "test")
    (before.folder / name).write_bytes(b"damaged")
    after = find_problem("shop/", "test")
    assert after.benchmark.fingerprint == before.benchmark.fingerprint
    assert len(load_task(after.folder / TASK_FILE).labels) == 40


def test_what_distorts_a_score_is_reported_at_submit(project):
    write_table(project.folder / "odd/train.csv", [("Red hat", ["A"]), ("blue", ["B"])])
    write_table(project.folder / "odd/test.csv", [("red  hat", ["A"]), ("x", ["C"]), ("y", ["C"])])
    result = project.run("submit", "majority", "-d", "odd")
    assert "1 of 3 test documents is also in the training split" in result.err
    assert "2 of 3 test documents are in classes with no training document" in result.err
    assert "0.333" in result.out


@pytest.mark.parametrize(("name", "classes"), [("icd10", 1918), ("icd10-large", 10374)])
def test_the_icd_sets_have_their_classes_and_share_no_text_between_splits(name, classes):
    dataset = find_source(name).load()
    assert len(set(dataset.splits["train"].labels)) == len(dataset.taxonomy.leaves) == classes
    train, validation, test = (
        {frozenset(Counter(tokenize(text)).items()) for text in dataset.splits[split].documents}
        for split in dataset.SPLITS
    )
    assert not (train & test or train & validation or validation & test)
    assert len(test) / len(validation) == pytest.approx(2, rel=0.1)
