"""Opening a board's database safely, beside other processes that use it."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import sqlalchemy as sa

from hbench.errors import BoardUnavailable, UsageError
from hbench.store.copies import copy_file, copy_rows
from hbench.store.location import (
    LOCK_WAIT_SECONDS,
    Location,
    address,
    board_url,
    named_location,
    open_engine,
    public_name,
)
from hbench.store.schema import REVISION, VERSION_TABLE

MIGRATIONS = Path(__file__).parent / "migrations"
_WRITERS_LOCK = int.from_bytes(b"hbench")
_SNAPSHOT = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"
_version = sa.table(VERSION_TABLE, sa.column("version_num"))


class Database:
    """A path or a SQLAlchemy URL; by default HBENCH_DB, or else ./leaderboard.db."""

    def __init__(self, location: Location = None) -> None:
        url = board_url(location)
        self._engine, self.name = open_engine(url), public_name(url)
        self.address = address(url)
        """What `--db` takes to reach this board from any folder, but for a password."""
        self.file = Path(self.name) if url.get_backend_name() == "sqlite" else None
        self._holds_a_board = False
        self._copy: Database | None = None

    @classmethod
    def existing(cls, location: Location) -> Self:
        """For reading. A file that the user named and that is not there is a mistake."""
        database = cls(location)
        if named_location(location) and database.file and not database.file.exists():
            raise BoardUnavailable(f"There is no board {database.name}.")
        return database

    def is_blank(self) -> bool:
        """Whether there is no board here yet. Looking creates nothing."""
        if not self._holds_a_board and (not self.file or self.file.exists()):
            with self._transaction(write=False) as connection:
                self._holds_a_board = self._revision(connection) is not None
        return not self._holds_a_board

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """An older board is read through a migrated copy: others may still use it as it is."""
        with self._transaction(write=False) as connection:
            if self._revision(connection) == REVISION:
                yield connection
                return
        self._copy = self._copy or self._migrated_copy()
        with self._copy.reading() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """One transaction. The board is first created or migrated, if need be."""
        with self._transaction(write=True) as connection:
            if self._revision(connection) == REVISION:
                yield connection
                return
        self._migrate(back_up=True)
        with self._transaction(write=True) as connection:
            yield connection

    def check_writable(self) -> None:
        """Fail now, and not after an hour's run."""
        with self.writing() as connection:
            connection.execute(_version.update().values(version_num=REVISION))

    @contextmanager
    def _transaction(self, write: bool, foreign_keys: bool = True) -> Iterator[sa.Connection]:
        """Writers take turns from the start, so two never create the same table or benchmark."""
        try:
            with self._engine.begin() as connection:
                if self.file:
                    connection.exec_driver_sql(f"PRAGMA foreign_keys = {int(foreign_keys)}")
                    connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
                elif write and self._engine.name == "postgresql":
                    connection.exec_driver_sql(f"SET LOCAL lock_timeout = '{LOCK_WAIT_SECONDS}s'")
                    connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_WRITERS_LOCK})")
                elif self._engine.name == "postgresql":
                    connection.exec_driver_sql(_SNAPSHOT)
                yield connection
        except sa.exc.DBAPIError as error:
            cause = str(error.orig).partition("\n")[0].rstrip(".")
            raise BoardUnavailable(f"Cannot use the board {self.name}: {cause}.") from None

    def _revision(self, connection: sa.Connection) -> str | None:
        tables = sa.inspect(connection).get_table_names()
        if not tables:
            return None
        revision = connection.scalar(sa.select(_version)) if VERSION_TABLE in tables else None
        if not (isinstance(revision, str) and len(revision) == len(REVISION) and revision > "0000"):
            raise BoardUnavailable(f"{self.name} is a database, but not an hbench board.")
        if revision > REVISION:
            raise UsageError(f"{self.name} was written by a newer hbench. Upgrade to open it.")
        return revision

    def _migrate(self, back_up: bool) -> None:
        # SQLite alters a table by making it anew, which must not delete the rows that refer to it.
        with self._transaction(write=True, foreign_keys=False) as connection:
            if (revision := self._revision(connection)) == REVISION:
                return  # Another writer was first.
            if back_up and revision and self.file:
                copy_file(self.file, self.file.with_name(f"{self.file.name}.{revision}.bak"))
            migrate(connection)

    def _migrated_copy(self) -> "Database":
        self._scratch = tempfile.TemporaryDirectory(prefix="hbench-")
        file = Path(self._scratch.name) / "board.db"
        copy = Database(file)
        if self.file:
            copy_file(self.file, file)
        else:
            with copy._transaction(write=True) as target, self._transaction(write=False) as source:
                migrate(target, self._revision(source) or "base")
                copy_rows(source, target)
        copy._migrate(back_up=False)
        return copy


def migrate(connection: sa.Connection, revision: str = REVISION) -> None:
    from alembic import command, config  # Slow to import, and seldom needed.

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(settings, revision)
