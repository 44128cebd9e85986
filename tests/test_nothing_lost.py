"""A kill, a stopped server and a full disk."""

import json
import os
import random
import re
import shlex
import shutil
import subprocess
import time
from contextlib import suppress

import psutil
import pytest

import hbench
from hbench.api.board_reader import BoardReader
from hbench.api.sources import find_problem
from hbench.errors import BoardUnavailable
from hbench.store import rescue
from hbench.store.database import Database
from servers import Postgres, mounted
from support import HBENCH, made_up, store, until

SETTING = "def __init__(self, n: int = 0): self.n = n"
GRID = "-d", "shop", "--split", "test", "--grid", "n=0,1,2"


def rescue_command(errors):
    assert "Traceback" not in errors
    return shlex.split(re.findall(r"run: hbench (import .*)", errors)[-1])


@pytest.mark.slow
def test_a_kill_at_any_moment_leaves_a_whole_board_and_no_worker(project):
    project.env |= {"KILLED_BY": str(project.folder), "TMPDIR": str(project.folder)}
    command = "submit", "majority", "-d", "shop", "--repeats"
    project.run(*command, 1, "--db", "warm.db")
    start = time.monotonic()
    project.run(*command, 2, "--db", "timed.db")
    span, rng = time.monotonic() - start, random.Random(0)

    def kill_once(board, moment):
        process = project.start(*command, 50, "--db", board)
        with suppress(subprocess.TimeoutExpired):
            process.wait(moment)
        process.kill()
        reported = process.communicate()[1].count("accuracy")
        if not (project.folder / board).exists():
            assert not reported
            return 0
        reader = BoardReader(project.folder / board, reference=False)
        rows = hbench.board("shop", history=True, reference=False, db=project.folder / board)
        assert sorted(row.run.seed for row in rows) in (list(range(reported + n)) for n in (0, 1))
        for row in rows:
            [predicted] = reader.predictions(row)
            assert (predicted.ranking.shape, row.run.metrics["accuracy"]) == ((20, 5), 0.2)
            assert reader.samples([row], "accuracy")[0].values.sum() == 4
        return reported

    # Each on a new board, so that some die as they create it.
    moments = [rng.uniform(0.1, 1.3) * span for _ in range(50)]
    reported = [kill_once(f"{n}.db", moment) for n, moment in enumerate(moments)]
    assert min(reported) == 0 < max(reported)

    def survivors():
        marks = (p.info["environ"] or {} for p in psutil.process_iter(["environ"]))
        return [each for each in marks if each.get("KILLED_BY") == str(project.folder)]

    until(lambda: not survivors(), seconds=10)


@pytest.mark.slow
@pytest.mark.parametrize("comes_back", [False, True])
def test_postgres_stops_in_mid_grid(project, comes_back):
    fit = "open(f'at-{self.n}', 'w')\nwhile os.path.exists(f'gate-{self.n}'): time.sleep(0.02)"
    file = project.plugin("mine", body=SETTING, fit=f"{fit}\nprint('a log', 1 / (self.n - 1))")
    with Postgres() as server:
        project.env["HBENCH_DB"] = server.new_database()
        for n in (1, 2):
            (project.folder / f"gate-{n}").touch()
        process = project.start("submit", file, *GRID, "--json")
        until((project.folder / "at-1").exists)
        until(project.rows)
        server.stop()
        (project.folder / "gate-1").unlink()
        until(lambda: list(project.folder.glob("hbench-rescued-*.zip")))
        if comes_back:
            server.start()
        (project.folder / "gate-2").unlink()
        output, errors = process.communicate()
        assert server.password not in output + errors
        if comes_back:
            assert "now has every finished run" in errors
            assert not list(project.folder.glob("*.zip"))
        else:
            assert "Error: Cannot use the board" in errors
            server.start()
            project.run(*rescue_command(errors))
        stored = project.rows("--history")
    kept = ("uuid", "status", "source", "metrics", "fit", "log")
    assert sorted([run[key] for key in kept] for run in stored) == sorted(
        [run[key] for key in kept] for run in json.loads(output)
    )
    assert len(stored) == 3


FILL = """
if self.n == 1:
    with open("small/filler", "wb", buffering=0) as file, contextlib.suppress(OSError):
        while True: file.write(bytes(4096))
print("x" * 15_000)
"""


@pytest.mark.parametrize("full", ["the board's", "the workers'"])
@pytest.mark.slow
def test_the_disk_fills_in_mid_grid(project, full):
    (project.folder / "small").mkdir()
    file = project.plugin("mine", top="import contextlib", body=SETTING, fit=FILL)
    if full == "the board's":
        project.env["HBENCH_DB"] = "small/leaderboard.db"
    else:
        project.env["TMPDIR"] = str(project.folder / "small")
    # The mount ends with the shell, so the board is copied out of it first.
    script = shlex.join([str(HBENCH), "submit", file, *GRID]) + "; s=$?; cp small/*.db .; exit $s"
    command = [*mounted("-t tmpfs -o size=2m none small"), "sh", "-c", script]
    environment = os.environ | project.env
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 1
    if full == "the board's":
        shutil.copy("leaderboard.db", "small")
        del project.env["HBENCH_DB"]
        assert "database or disk is full" in result.stderr
        assert "Imported 2" in project.run(*rescue_command(result.stderr)).out
        project.env["HBENCH_DB"] = "small/leaderboard.db"
    else:
        assert all(part in result.stderr for part in ("No space left on device", "--resume"))
        assert "Traceback" not in result.stderr
    rows = project.rows("--history")
    assert len(rows) == result.stderr.count("accuracy") == (3 if full == "the board's" else 1)
    assert {(row["status"], row["source"]) for row in rows} == {("ok", "local")}


def rescued(db, benchmark, outcome):
    """The command that is printed when the board is down as this run ends."""

    def down(*_):
        raise BoardUnavailable("It is down.")

    warnings = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rescue, "add_runs", down)
        rescue.RunWriter(Database(db), warnings.append).write(benchmark, outcome)
    return rescue_command(*warnings)


def test_a_rescued_run_goes_to_its_board_and_does_not_replace_newer_code(project, db):
    benchmark = find_problem("shop/", "test").benchmark
    old, new = (
        made_up(benchmark, nodes, source_hash=code, created=f"2026-01-01T00:00:00.{ms}+00:00")
        for nodes, code, ms in (([0] * 20, "old", 100), (benchmark.truth, "new", 900))
    )
    command = rescued(db, benchmark, old)
    store(db, benchmark, [new])
    assert Postgres.password not in " ".join(command)
    if "://" not in db:  # A server's password comes from the variable.
        del project.env["HBENCH_DB"]
    project.folder /= "shop"
    project.run(*command)
    assert [row.run.source_hash for row in hbench.board("made-up", db=db)] == ["new"]
    history = hbench.board("made-up", history=True, db=db)
    assert [(row.run.id, row.run.source_hash) for row in history] == [(1, "new"), (2, "old")]


def test_the_rescue_command_keeps_a_servers_options_but_no_password(project, postgres):
    benchmark = find_problem("shop/", "test").benchmark
    plain = postgres.new_database().replace(f":{postgres.password}", "") + "?sslmode=disable"
    url = f"{plain}&password={postgres.password}"
    command = rescued(url, benchmark, made_up(benchmark, benchmark.truth))
    assert command[-2:] == ["--db", plain]
    project.env["PGPASSWORD"] = postgres.password
    project.run(*command)
    assert len(hbench.board("made-up", db=url)) == 1
