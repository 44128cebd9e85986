"""--resume skips a run only if making it again could not change the board."""

import shutil
from pathlib import Path

import pytest

import hbench

ANSWER = "return np.full(len(documents), self.node)"


def resumed(method, **options):
    return hbench.submit(method, dataset="shop", resume=True, threads=1, quiet=True, **options)


def test_after_an_edit_is_undone_the_board_shows_the_present_code(project):
    accuracies = []
    for node in ("task.labels[0]", "0", "task.labels[0]"):
        [run] = resumed(project.plugin("mine", fit=f"self.node = {node}", predict=ANSWER))
        [row] = hbench.board("shop")
        accuracies.append(row.run.metrics["accuracy"])
    assert accuracies == [0.2, 0, 0.2]
    assert resumed("mine.py")[0].id == run.id


def test_a_run_of_code_edited_during_the_command_is_not_taken_for_the_original(project):
    edit = "if self.n == 0: open(__file__, 'a').write('# edited')"
    parts = {"body": "def __init__(self, n: int = 0): self.n = n", "fit": edit}
    first, second = resumed(project.plugin("mine", **parts), grid={"n": [0, 1]})
    again = resumed(project.plugin("mine", **parts), grid={"n": [0, 1]})
    assert (again[0].id == first.id, again[1].id == second.id) == (True, False)


@pytest.mark.parametrize(
    ("loading", "helper"),
    [
        ("importlib.import_module('helper')", "helper.py"),
        ("importlib.import_module(f'backends.b{task.seed}')", "backends/b0.py"),
        ("runpy.run_path('helper.py')", "helper.py"),
    ],
    ids=["named", "computed", "by path"],
)
@pytest.mark.slow
def test_a_helper_that_no_import_statement_names_is_part_of_the_code(project, loading, helper):
    file = project.plugin("mine", top="import importlib, runpy", fit=loading)
    Path(helper).parent.mkdir(exist_ok=True)
    Path(helper).write_text("")
    assert [resumed(file)[0].id for _ in range(2)] == [1, 1]
    Path(helper).write_text("EDITED = True")
    assert resumed(file)[0].id == 2


def test_a_file_beside_a_plugin_that_does_not_load_it_is_not(project):
    file = project.plugin("mine", top="import importlib", fit="importlib.import_module('json')")
    [run] = resumed(file)
    Path("notes.py").write_text("")
    assert resumed(file)[0].id == run.id


def test_the_files_that_parameters_name_count_by_their_contents(project):
    body = "def __init__(self, words: str, weights: str = 'weights', cut: str = '.'): pass"
    file, params = project.plugin("mine", body=body), {"words": "words.txt"}
    Path("weights").mkdir()
    ids = []
    for words, weights in ("aa", "aa", "ba", "bb"):
        Path("words.txt").write_text(words)
        Path("weights/layer").write_text(weights)
        ids.append(resumed(file, params=params)[0].id)
    assert ids == [1, 1, 2, 3]


def test_an_edit_to_hbenchs_text_code_is_a_change_to_every_method(project):
    copy = project.folder / "site-packages/hbench"
    shutil.copytree(Path(hbench.__file__).parent, copy)
    options = project.plugin("mine"), "--resume", "-p", "min_df=2", "--threads", 1
    [before] = project.submit(*options)
    with (copy / "text/preprocessing.py").open("a") as file:
        file.write("EDITED = True\n")
    [after] = project.submit(*options)
    assert (before["id"], after["id"]) == (1, 2)
