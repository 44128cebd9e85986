import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from threading import Barrier

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from scipy.stats import binomtest

import hbench
from hbench.api.sources import find_problem
from hbench.records import Outcome
from hbench.store import queries, schema
from hbench.store.database import MIGRATIONS, Database, migrate
from servers import mounted
from support import ROOT, benchmark_of, made_up, store

FIXTURES = ROOT / "tests/fixtures"
TREE = hbench.Taxonomy.from_paths([["a"], ["b"]])


def test_the_migrations_build_todays_schema(db):
    assert ScriptDirectory(str(MIGRATIONS)).get_current_head() == schema.REVISION
    with Database(db).writing() as connection:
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
            predictions = queries.load_predictions(database, [run.uuid])[run.uuid]
            metrics = hbench.evaluate(benchmark.taxonomy, benchmark.truth, predictions)
            assert metrics.pop("level_accuracy") == run.metrics.pop("level_accuracy")
            assert metrics == pytest.approx(run.metrics)


def test_a_run_comes_back_as_it_was_stored_and_only_once(db):
    benchmark = benchmark_of(TREE, [0, 1, 1])
    odd = {"params": {"a": [1, None], "é": 2**70}, "seed": 2**32 - 1, "log": "x" * 50_000}
    good = made_up(benchmark, [[0, 1], [0, -1], [1, 0]], method="'; DROP TABLE runs; --%s", **odd)
    failed = Outcome(replace(good.run, uuid="f", status="error", metrics={}, predict=None), None)
    assert len(store(db, benchmark, [good, failed])) == 2
    assert store(db, benchmark, [good]) == []
    assert [row.run for row in hbench.board("made-up", db=db)] == [
        replace(good.run, id=1),
        replace(failed.run, id=2),
    ]
    stored = queries.load_predictions(Database(db), [good.run.uuid, "f"])
    assert {uuid: nodes.tolist() for uuid, nodes in stored.items()} == {
        good.run.uuid: good.predictions.tolist()
    }


def test_removing_leaves_nothing_behind_and_ids_are_not_reused(db):
    benchmark = benchmark_of(TREE, [0, 1])
    [first] = store(db, benchmark, [made_up(benchmark, [0, 0])])
    hbench.remove(first, db=db)
    with Database(db).reading() as connection:
        tables = schema.benchmarks, schema.runs, schema.predictions, schema.hits
        assert [connection.execute(table.select()).all() for table in tables] == [[]] * 4
    assert store(db, benchmark, [made_up(benchmark, [0, 0])])[0].id == 2


@pytest.mark.slow
def test_sixteen_processes_submit_to_a_new_board_at_once(project, db):
    project.run("datasets", "show", "shop")
    commands = [project.start("submit", "majority", "-d", "shop", "--seed", n) for n in range(16)]
    errors = [command.communicate()[1] for command in commands]
    assert [command.returncode for command in commands] == [0] * 16, errors
    assert sorted(row["seed"] for row in project.rows("--history")) == list(range(16))


def test_writers_that_meet_on_a_new_board_take_turns(db):
    benchmark, together = benchmark_of(TREE, [0, 1]), Barrier(8)

    def write(seed):
        together.wait()
        return store(db, benchmark, [made_up(benchmark, [0, 0], seed=seed)])[0].id

    with ThreadPoolExecutor(8) as threads:
        assert sorted(threads.map(write, range(8))) == list(range(1, 9))


def test_a_board_of_the_first_format_is_migrated_whole(project, db):
    old = Database(db)
    fixture = Database(shutil.copy(FIXTURES / "format-1/board.db", "fixture.db"))
    with old._transaction(write=True) as target, fixture._transaction(write=False) as source:
        migrate(target, "0001")
        for table in (schema.benchmarks, schema.runs, schema.predictions):
            target.execute(
                table.insert(), [dict(r) for r in source.execute(table.select()).mappings()]
            )
    old.check_writable()
    [row] = hbench.board("shop/", db=db)
    assert row.run == hbench.board("shop/", db="fixture.db")[0].run
    assert row.interval == pytest.approx(binomtest(4, 20).proportion_ci(method="wilson"))


@pytest.mark.parametrize(
    "fixture", sorted(FIXTURES.glob("*/board.db")), ids=lambda f: f.parent.name
)
def test_each_formats_board_is_read_untouched_and_backed_up_before_a_migration(project, fixture):
    file = shutil.copy(fixture, project.folder / "leaderboard.db")
    [before] = project.rows()
    assert file.read_bytes() == fixture.read_bytes()
    project.submit("majority", "--seed", 1)
    assert before["uuid"] in [row["uuid"] for row in project.rows("--history")]

    def content(path):
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as connection:
            return list(connection.iterdump())

    is_older = f"VALUES('{schema.REVISION}')" not in "".join(content(fixture))
    backups = [content(backup) for backup in project.folder.glob("leaderboard.db.*.bak")]
    assert backups == [content(fixture)] * is_older


def test_a_read_only_board_can_be_viewed_and_refuses_a_run_before_making_it(project):
    shutil.copy(FIXTURES / "format-1/board.db", project.folder / "leaderboard.db")
    file = project.plugin("mine", fit="open('ran', 'w')")
    project.prefix = mounted("--bind -o ro leaderboard.db leaderboard.db")
    assert len(project.rows()) == 1
    assert "readonly" in project.refusal("submit", file, "-d", "shop")
    assert not (project.folder / "ran").exists()


def test_a_password_is_never_shown_or_stored(project, postgres):
    url = project.env["HBENCH_DB"] = postgres.new_database()
    nosy = project.plugin("nosy", fit="print(os.environ); 1 / 0")
    commands = [
        project.run("submit", nosy, "-d", "shop", "--json", code=1),
        project.run("board", "-d", "x"),
    ]
    plain = url.replace(f":{postgres.password}", "")
    for wrong in (
        f"{url}_absent",
        url.replace("hbench:", "nobody:"),
        f"{plain}_absent?password={postgres.password}",
        url.replace(postgres.password, f"x@{postgres.password}"),
        url.replace("@127.0.0.1", ""),
    ):
        commands.append(project.run("board", "--db", wrong, code=2))
    assert "HBENCH_WORKSPACE" in commands[0].out
    assert not [each for each in commands if postgres.password in each.out + each.err]


def test_a_server_database_that_holds_something_else_is_refused(postgres):
    database = Database(postgres.new_database())
    with database._transaction(write=True) as connection:
        connection.exec_driver_sql("CREATE TABLE orders (id int)")
    with pytest.raises(hbench.UsageError, match="not an hbench board"):
        database.check_writable()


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
