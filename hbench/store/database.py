"""Opening a board's database safely, beside other processes that use it."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import sqlalchemy as sa

from hbench.errors import BoardUnavailable, UsageError
from hbench.store.location import (
    LOCK_WAIT_SECONDS,
    Location,
    board_url,
    open_engine,
    public_name,
)
from hbench.store.schema import REVISION, VERSION_TABLE

MIGRATIONS = Path(__file__).parent / "migrations"
_WRITERS_LOCK = int.from_bytes(b"hbench")
_version = sa.table(VERSION_TABLE, sa.column("version_num"))


class Database:
    """A path or a SQLAlchemy URL; by default HBENCH_DB, or else ./leaderboard.db."""

    def __init__(self, location: Location = None) -> None:
        url = board_url(location)
        self._engine, self.name = open_engine(url), public_name(url)
        self.file = Path(self.name) if url.get_backend_name() == "sqlite" else None
        self._holds_a_board = False
        self._stand_in: Database | None = None

    def is_blank(self) -> bool:
        """Whether there is no board here yet. Looking creates nothing."""
        if not self._holds_a_board and (not self.file or self.file.exists()):
            with self._transaction(write=False) as connection:
                self._holds_a_board = self._revision(connection) is not None
        return not self._holds_a_board

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """An older file is read through a migrated copy: it may be read-only, or another's."""
        with self._transaction(write=False) as connection:
            if self._revision(connection) == REVISION:
                yield connection
                return
        if self.file and not self._stand_in:
            self._scratch = tempfile.TemporaryDirectory(prefix="hbench-")
            self._stand_in = Database(self._copy(Path(self._scratch.name) / "board.db"))
        with (self._stand_in or self).writing() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """One transaction, which first creates or migrates the board if need be."""
        with self._transaction(write=True) as connection:
            if (revision := self._revision(connection)) != REVISION:
                if revision and self.file:
                    self._copy(self.file.with_name(f"{self.file.name}.{revision}.bak"))
                migrate(connection)
            yield connection

    def check_writable(self) -> None:
        """Fail now, and not after an hour's run."""
        with self.writing() as connection:
            connection.execute(_version.update().values(version_num=REVISION))

    @contextmanager
    def _transaction(self, write: bool) -> Iterator[sa.Connection]:
        """Writers take turns from the start, so two never create the same table or benchmark."""
        try:
            with self._engine.begin() as connection:
                if self.file:
                    connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
                elif write and self._engine.name == "postgresql":
                    connection.exec_driver_sql(f"SET LOCAL lock_timeout = '{LOCK_WAIT_SECONDS}s'")
                    connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_WRITERS_LOCK})")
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

    def _copy(self, target: Path) -> Path:
        """Through SQLite: to open and close the file any other way would drop its locks."""
        try:
            with (
                closing(sqlite3.connect(self.name, timeout=LOCK_WAIT_SECONDS)) as source,
                closing(sqlite3.connect(target)) as copy,
            ):
                source.backup(copy)
        except sqlite3.Error as error:
            cause = f"{self.name} needs migrating, and cannot first be copied to {target}: {error}."
            raise BoardUnavailable(cause) from None
        return target


def migrate(connection: sa.Connection, revision: str = REVISION) -> None:
    from alembic import command, config  # Slow to import, and seldom needed.

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(settings, revision)
