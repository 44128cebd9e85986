"""Copying a board, of any revision, to a SQLite file."""

import sqlite3
from contextlib import closing
from pathlib import Path

import sqlalchemy as sa

from hbench.errors import BoardUnavailable
from hbench.store.location import LOCK_WAIT_SECONDS
from hbench.store.schema import VERSION_TABLE

_ROWS_AT_ONCE = 200


def copy_file(board: Path, target: Path) -> None:
    """Through SQLite: to open and close the file any other way would drop its locks."""
    try:
        with (
            closing(sqlite3.connect(board, timeout=LOCK_WAIT_SECONDS)) as source,
            closing(sqlite3.connect(target)) as copy,
        ):
            source.backup(copy)
    except sqlite3.Error as error:
        cause = f"{board} needs migrating, and cannot first be copied to {target}: {error}."
        raise BoardUnavailable(cause) from None


def copy_rows(source: sa.Connection, target: sa.Connection) -> None:
    """Into empty tables of the same revision."""
    schema = sa.MetaData()
    schema.reflect(target, only=lambda name, _: name != VERSION_TABLE)
    for table in schema.sorted_tables:
        # JSON travels as text, so that SQL's null and JSON's stay apart.
        columns = [sa.cast(c, sa.Text) if isinstance(c.type, sa.JSON) else c for c in table.c]
        untyped = sa.table(table.name, *map(sa.column, table.c.keys()))
        found = source.execute(sa.select(*columns).execution_options(yield_per=_ROWS_AT_ONCE))
        for rows in found.mappings().partitions():
            target.execute(untyped.insert(), list(map(dict, rows)))
