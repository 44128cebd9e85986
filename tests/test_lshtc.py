import pytest

from hbench import UsageError
from hbench.api.sources import find_source
from hbench.data.cache import load_problem
from hbench.data.problem import QUESTIONS_FILE, TASK_FILE, load_questions, load_task

FILES = {
    "../cat_hier.txt": "1 2 3\n1 2 4\n5 6\n",
    "train.txt": "3 0:1 90:2 7:1\n4 0:2 7:3\r\n\n6 0:3\n",
    "test.txt": "4 0:9 7:1 555:4\n",
    "classDescr.txt": "2 0:0 8:1.5\n",
}


def task_folder(folder, changes=()):
    task = folder / "Task2_Train_RDFData_Test_CrawlData"
    task.mkdir()
    for name, content in (FILES | dict(changes)).items():
        (task / name).write_text(content)
    return find_source(task)


@pytest.mark.parametrize("tree", [FILES["../cat_hier.txt"], "2 3\n1 2\n5 6\n2 4\n"])
def test_a_task_folder_is_read_without_document_numbers_or_test_terms(tmp_path, tree):
    problem = load_problem(task_folder(tmp_path, {"../cat_hier.txt": tree}), "test")
    task = load_task(problem.folder / TASK_FILE)
    assert problem.name == f"{tmp_path.name}/Task2"
    assert list(map(task.taxonomy.label, task.labels)) == ["1 > 2 > 3", "1 > 2 > 4", "5 > 6"]
    assert (task.documents.vocabulary, task.documents.texts) == (["7", "8", "90"], None)
    assert task.documents.counts.toarray().tolist() == [[1, 0, 2], [3, 0, 0], [0, 0, 0]]
    assert task.descriptions.counts[task.taxonomy.node("12")].toarray().tolist() == [[0, 1.5, 0]]
    assert load_questions(problem.folder / QUESTIONS_FILE).counts.toarray().tolist() == [[1, 0, 0]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("test.txt", "0 0:1 7:1\n", "all 0. Add validation.txt"),
        ("train.txt", "3 7:1\n9 7:1\n", "line 2: category '9' is not in"),
        ("train.txt", "3 7:1\n 7:1\n", "line 2: this line has no label"),
        ("train.txt", "3 7:1\n3 4 7:1\n", "line 2: expected labels parted by commas"),
        ("train.txt", "3 7:1\n4 7:-1\n", "line 2: expected id:count.* '7:-1'"),
        ("train.txt", "3 7:1\n4 100000000:1\n", "line 2: expected id:count"),
        ("train.txt", "3 9 2\n3 7:1\n", "line 1: the header counts 3 documents"),
        ("train.txt", "3 7:1 8:\n", "line 1: expected id:count.* '8:'"),
    ],
)
def test_a_bad_folder_gets_its_cause(tmp_path, name, content, message):
    with pytest.raises(UsageError, match=message):
        load_problem(task_folder(tmp_path, {name: content}), "test")


def test_hidden_test_labels_point_to_the_validation_split(tmp_path):
    source = task_folder(tmp_path, {"test.txt": "0 0:1 7:1\n", "validation.txt": "3 7:1\n"})
    assert len(load_problem(source, "validation").benchmark.truth) == 1
    with pytest.raises(UsageError, match="--split validation"):
        load_problem(source, "test")
