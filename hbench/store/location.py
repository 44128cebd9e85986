"""Where a board is, and how to name it without its password."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from hbench.errors import UsageError, needs_extra

Location = str | os.PathLike[str] | None

DEFAULT_LOCATION = "leaderboard.db"
LOCK_WAIT_SECONDS = 300
_CONNECT_SECONDS = "10"
_SECRET_OPTION = re.compile("pass(?!file)|pwd|secret|token|_key", re.IGNORECASE)
_NOT_A_URL = (
    "The board's location is not a path or a SQLAlchemy URL. In a password, write @ as %40."
)


def named_location(location: Location) -> str:
    """Empty if the user named none."""
    return os.fspath(location or os.environ.get("HBENCH_DB", ""))


def board_url(location: Location) -> sa.URL:
    """An address that is HBENCH_DB's but for the password takes the password from there."""
    url = _parsed(named_location(location) or DEFAULT_LOCATION)
    with suppress(UsageError):
        usual = _parsed(named_location(None))
        if url.get_backend_name() != "sqlite" and url == _parsed(address(usual)):
            return usual
    return url


def _parsed(text: str) -> sa.URL:
    if "://" not in text:
        return sa.URL.create("sqlite", database=str(Path(text).expanduser()))
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        raise UsageError(_NOT_A_URL) from None
    # The rest of such a password would be taken for the host, and shown.
    if url.password and text.partition("@")[2].partition("?")[0].count("@"):
        raise UsageError(_NOT_A_URL)
    if url.drivername in ("postgres", "postgresql"):
        url = url.set(drivername="postgresql+psycopg")
    return url


def public_name(url: sa.URL) -> str:
    """Without the query, which may hold a password too."""
    if url.get_backend_name() == "sqlite":
        return url.database or ""
    return url.set(drivername=url.get_backend_name(), query={}).render_as_string()


def address(url: sa.URL) -> str:
    """All that finds the board from any folder, and no password."""
    if url.get_backend_name() == "sqlite":
        return str(Path(url.database or "").absolute())
    options = {name: value for name, value in url.query.items() if not _SECRET_OPTION.search(name)}
    driver = url.drivername.removesuffix("+psycopg")
    public = sa.URL.create(driver, url.username, None, url.host, url.port, url.database, options)
    return public.render_as_string()


def open_engine(url: sa.URL) -> sa.Engine:
    """It keeps no connection, so a server that restarts between two runs does no harm."""
    if "+psycopg" in url.drivername:
        url = url.set(query={"connect_timeout": _CONNECT_SECONDS, **url.query})
        # A database in SQL_ASCII would otherwise give bytes for text.
        url = url.update_query_dict({"client_encoding": "utf8"})
    try:
        engine = sa.create_engine(url, poolclass=sa.NullPool, hide_parameters=True)
    except (sa.exc.ArgumentError, ValueError):
        raise UsageError(_NOT_A_URL) from None
    except ImportError as error:
        if url.drivername == "postgresql+psycopg":
            raise needs_extra("A PostgreSQL board", "postgres") from None
        raise UsageError(f"This kind of database needs a driver: {error}.") from None
    if url.get_backend_name() == "sqlite":
        sa.event.listen(engine, "connect", _configure_sqlite)
    return engine


def _configure_sqlite(connection: Any, _: Any) -> None:
    connection.isolation_level = None  # hbench begins its own transactions.
    connection.execute(f"PRAGMA busy_timeout = {LOCK_WAIT_SECONDS * 1000}")
