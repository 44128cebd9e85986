import shutil
import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

import hbench
from hbench.api.sources import find_problem
from hbench.store import queries, schema
from hbench.store.database import MIGRATIONS, Database
from support import ROOT


def test_the_migrations_build_todays_schema(tmp_path):
    assert ScriptDirectory(str(MIGRATIONS)).get_current_head() == schema.REVISION
    with Database(tmp_path / "new.db").writing() as connection:
        context = MigrationContext.configure(
            connection, opts={"version_table": schema.VERSION_TABLE}
        )
        assert compare_metadata(context, schema.metadata) == []


def test_the_tracked_board_is_small_current_and_can_be_scored_again(tmp_path):
    assert (ROOT / "leaderboard.db").stat().st_size < 5_000_000
    database = Database(shutil.copy(ROOT / "leaderboard.db", tmp_path))
    boards = queries.list_boards(database)
    assert {board.dataset for board in boards} == {"icd10", "icd10-large"}
    for board in boards:
        assert board.fingerprint == find_problem(board.dataset, "test").benchmark.fingerprint
        benchmark = queries.load_benchmark(database, board.fingerprint)
        for run in queries.load_runs(database, board.fingerprint):
            predictions = queries.load_predictions(database, run.id)
            metrics = hbench.evaluate(benchmark.taxonomy, benchmark.truth, predictions)
            assert metrics.pop("level_accuracy") == run.metrics.pop("level_accuracy")
            assert metrics == pytest.approx(run.metrics)


def test_processes_that_race_to_create_a_board_all_keep_their_runs(project):
    commands = [project.start("submit", "majority", "-d", "shop", "--seed", n) for n in range(6)]
    errors = [command.communicate()[1] for command in commands]
    assert [command.returncode for command in commands] == [0] * 6, errors
    assert sorted(project.rows()[0]["seeds"]) == list(range(6))


def test_the_board_can_be_named_by_variable_or_url(project):
    project.env["HBENCH_DB"] = "elsewhere.db"
    project.submit("majority")
    del project.env["HBENCH_DB"]
    assert project.rows() == []
    assert len(project.rows("--db", "sqlite:///elsewhere.db")) == 1


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (None, "not a database"),
        ("CREATE TABLE runs (x)", "not an hbench board"),
        ("CREATE TABLE hbench_version AS SELECT '9999' AS version_num", "newer hbench"),
    ],
)
def test_a_file_that_is_not_todays_board_is_refused_and_left_alone(project, script, message):
    file = project.folder / "leaderboard.db"
    if script:
        with closing(sqlite3.connect(file)) as connection:
            connection.executescript(script)
    else:
        file.write_text("notes " * 50)
    before = file.read_bytes()
    assert message in project.refusal("submit", "majority", "-d", "shop")
    assert message in project.refusal("board")
    assert file.read_bytes() == before
