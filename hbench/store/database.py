"""Opening a board's database safely, beside other processes that use it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from hbench.errors import UsageError
from hbench.store.schema import REVISION, VERSION_TABLE

Location = str | os.PathLike[str] | None

DEFAULT_LOCATION = "leaderboard.db"
MIGRATIONS = Path(__file__).parent / "migrations"
_LOCK_WAIT_SECONDS = 300  # Long, because giving up would lose a finished run.
_version = sa.table(VERSION_TABLE, sa.column("version_num"))


class Database:
    """A path or a SQLAlchemy URL; by default HBENCH_DB, or else ./leaderboard.db."""

    def __init__(self, location: Location = None) -> None:
        text = os.fspath(location or os.environ.get("HBENCH_DB") or DEFAULT_LOCATION)
        try:
            path_url = sa.URL.create("sqlite", database=str(Path(text).expanduser()))
            url = sa.make_url(text) if "://" in text else path_url
            self._engine = sa.create_engine(url, poolclass=sa.NullPool)
        except (sa.exc.ArgumentError, ValueError):
            raise UsageError("The board's location is not a path or a SQLAlchemy URL.") from None
        except ImportError as error:
            raise UsageError(f"This kind of database needs a driver: {error}.") from None
        self.name = url.render_as_string(hide_password=True)
        self._file = None
        if url.get_backend_name() == "sqlite":
            self._file = Path(url.database or "")
            self.name = str(self._file)
            sa.event.listen(self._engine, "connect", _configure_sqlite)

    def is_blank(self) -> bool:
        """Whether there is no board here yet. Looking creates nothing."""
        if self._file and not self._file.exists():
            return True
        with self._transaction("BEGIN") as connection:
            return self._revision(connection) is None

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        with self._transaction("BEGIN") as connection:
            if self._revision(connection) == REVISION:
                yield connection
                return
        with self.writing() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """One transaction, which first creates or migrates the board if need be."""
        # After a plain BEGIN, a write fails without waiting if another process got there first.
        with self._transaction("BEGIN IMMEDIATE") as connection:
            if self._revision(connection) != REVISION:
                _migrate(connection)
            yield connection

    def check_writable(self) -> None:
        """Fail now, and not after an hour's run."""
        with self.writing() as connection:
            connection.execute(_version.update().values(version_num=REVISION))

    @contextmanager
    def _transaction(self, sqlite_begin: str) -> Iterator[sa.Connection]:
        try:
            with self._engine.begin() as connection:
                if self._file:
                    connection.exec_driver_sql(sqlite_begin)
                yield connection
        except sa.exc.DBAPIError as error:
            raise self._refusal(f"Cannot use the board {self.name}: {error.orig}.") from None

    def _revision(self, connection: sa.Connection) -> str | None:
        tables = sa.inspect(connection).get_table_names()
        if not tables:
            return None
        if VERSION_TABLE not in tables:
            raise self._refusal(f"{self.name} is a database, but not an hbench board.")
        revision = str(connection.scalar(sa.select(_version)))
        if revision > REVISION:
            raise UsageError(f"{self.name} was written by a newer hbench. Upgrade to open it.")
        return revision

    @staticmethod
    def _refusal(cause: str) -> UsageError:
        return UsageError(f"{cause} Name another with --db or HBENCH_DB.")


def _configure_sqlite(connection: Any, _: Any) -> None:
    connection.isolation_level = None  # hbench begins its own transactions.
    connection.execute(f"PRAGMA busy_timeout = {_LOCK_WAIT_SECONDS * 1000}")
    connection.execute("PRAGMA foreign_keys = ON")


def _migrate(connection: sa.Connection) -> None:
    from alembic import command, config  # Slow to import, and seldom needed.

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(settings, "head")
