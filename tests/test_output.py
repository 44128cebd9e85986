"""What every command does to the files that it writes, and what it leaves when it cannot finish."""

import os
import resource
import signal
import stat
import subprocess
from pathlib import Path

import numpy as np
import pytest

import hbench
from hbench.api.sources import find_problem
from support import ROOT, Project, made_up, store, until

MODEL = ROOT / "tests/fixtures/format-1/svm.hb"
WRITERS = {
    "m.hb": lambda name: hbench.train("majority", name, dataset="shop/", threads=1),
    "out.csv": lambda name: hbench.predict(MODEL, "shop/test.csv", name),
    "runs.zip": lambda name: hbench.export_runs(name, db="board.db"),
    "plot.svg": lambda name: hbench.plot("time", name, dataset="shop/", db="board.db"),
    "page.html": lambda name: hbench.report(name, db="board.db", reference=False),
}


@pytest.fixture
def board(project):
    benchmark = find_problem("shop/", "test").benchmark
    store("board.db", benchmark, [made_up(benchmark, np.array(benchmark.truth), dataset="shop")])


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.slow
def test_a_file_keeps_its_mode_and_links(board, name):
    real, link, twin = Path(f"real-{name}"), Path(name), Path(f"twin-{name}")
    real.touch(0o600)
    link.symlink_to(real)
    WRITERS[name](link)
    assert link.is_symlink()
    assert real.stat().st_size
    assert stat.S_IMODE(real.stat().st_mode) == 0o600
    twin.hardlink_to(real)
    WRITERS[name](twin)  # Its own earlier output.
    assert twin.samefile(real)
    assert not list(Path().glob(".*"))


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_of_another_kind_is_never_replaced(board, name):
    for other in ("shop/train.csv", "board.db"):
        before = Path(other).read_bytes()
        Path(name).write_bytes(before)
        with pytest.raises(hbench.UsageError, match="exists and is not"):
            WRITERS[name](name)
        assert Path(name).read_bytes() == before


@pytest.fixture
def scratch(project: Project):
    (project.folder / "tmp").mkdir()
    project.env["TMPDIR"] = str(project.folder / "tmp")
    return project.folder / "tmp"


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_draft_or_temporary_file(project, scratch, ending):
    before = set(project.folder.iterdir())
    with project.start("predict", MODEL, "-", "-o", "out.csv", stdin=subprocess.PIPE) as process:
        process.stdin.write("toys0\n" * 10_001)  # One batch, and then it waits for more.
        process.stdin.flush()
        until(lambda: set(project.folder.iterdir()) - before)
        process.send_signal(ending)
        process.wait(60)
        assert set(project.folder.iterdir()) == before
        assert not list(scratch.iterdir())
        assert (process.returncode, process.stderr.read()) == (128 + ending, "")


@pytest.mark.parametrize("command", [("predict", MODEL, "shop/test.csv"), ("--version",)])
def test_a_full_standard_output_is_named(project, scratch, command):
    with Path("/dev/full").open("w") as full:
        process = project.start(*command, stdout=full)
        message = process.communicate()[1]
    assert message == "Error: Cannot write to standard output: No space left on device.\n"
    assert process.returncode == 2
    assert not list(scratch.iterdir())


def test_a_closed_pipe_ends_the_command_in_silence(project, scratch):
    reading, writing = os.pipe()
    os.close(reading)
    process = project.start("predict", MODEL, "shop/test.csv", stdout=writing)
    os.close(writing)
    assert (process.communicate()[1], process.returncode) == ("", 141)
    assert not list(scratch.iterdir())


@pytest.mark.parametrize(
    "command",
    [
        ("predict", MODEL, "shop/test.csv", "-o", "out.csv"),
        ("train", "majority", "-d", "shop/", "-o", "m.hb"),
    ],
)
def test_no_room_for_files_is_named_and_leaves_nothing(project, scratch, command):
    def without_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    before = set(project.folder.iterdir())
    project.env["PYTHONDONTWRITEBYTECODE"] = "1"
    message = project.start(*command, preexec_fn=without_room).communicate()[1]
    assert message.splitlines()[-1].startswith("Error: Cannot write")
    assert "File too large" in message
    assert "Traceback" not in message
    assert set(project.folder.iterdir()) == before
    until(lambda: not list(scratch.iterdir()))


def test_help_groups_the_commands_by_job(project):
    sections = project.run("--help").out.split("\n\n")
    [models] = [each for each in sections if each.startswith("Classify your own texts:")]
    assert [line.split()[0] for line in models.splitlines()[1:3]] == ["train", "predict"]
