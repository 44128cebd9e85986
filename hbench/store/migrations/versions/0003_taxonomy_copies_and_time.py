"""Keeps a taxonomy as one blob. Adds sets, copies, and each run's time and validation data."""

import io
import json
import time
import zlib
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np
import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    _upgrade_benchmarks(op.get_bind())
    _upgrade_runs(op.get_bind())
    op.add_column("runs", sa.Column("validation", sa.Text))
    op.add_column("predictions", sa.Column("ranking", sa.LargeBinary))
    sets = sa.Column("sets", sa.Boolean, nullable=False, server_default=sa.false())
    op.add_column("benchmarks", sets)


def _upgrade_benchmarks(connection: sa.Connection) -> None:
    op.add_column("benchmarks", sa.Column("taxonomy", sa.LargeBinary))
    op.add_column("benchmarks", sa.Column("originals", sa.LargeBinary))
    update = sa.text("UPDATE benchmarks SET taxonomy = :blob WHERE fingerprint = :fingerprint")
    stored = connection.exec_driver_sql("SELECT fingerprint, names, parents FROM benchmarks")
    for fingerprint, names, parents in stored.all():
        taxonomy = {
            "names": json.loads(zlib.decompress(names)),
            "parents": np.load(io.BytesIO(zlib.decompress(parents))).tolist(),
        }
        blob = zlib.compress(json.dumps(taxonomy).encode())
        connection.execute(update, {"blob": blob, "fingerprint": fingerprint})
    with op.batch_alter_table("benchmarks") as table:
        table.alter_column("taxonomy", nullable=False)
        table.drop_column("names")
        table.drop_column("parents")


def _upgrade_runs(connection: sa.Connection) -> None:
    """A run whose date cannot be true keeps its place after those stored before it."""
    op.add_column("runs", sa.Column("made_at", sa.Double, nullable=False, server_default="0"))
    times, latest = [], 0.0
    for run, created in connection.exec_driver_sql("SELECT id, created FROM runs ORDER BY id"):
        made = latest
        with suppress(ValueError):
            date = datetime.fromisoformat(created)
            claimed = date.replace(tzinfo=date.tzinfo or UTC).timestamp()
            made = claimed if claimed <= time.time() else latest
        latest = max(latest, made)
        times.append({"id": run, "made": made})
    if times:
        connection.execute(sa.text("UPDATE runs SET made_at = :made WHERE id = :id"), times)
