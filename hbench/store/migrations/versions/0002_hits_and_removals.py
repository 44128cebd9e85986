"""Adds the documents that each run got right, and a record of removed runs."""

import io
import zlib

import numpy as np
import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    hits = op.create_table(
        "hits",
        sa.Column(
            "run_id", sa.Integer, sa.ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("bits", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "removals",
        sa.Column("uuid", sa.Text, primary_key=True),
        sa.Column("fingerprint", sa.Text, nullable=False),
        sa.Column("method", sa.Text, nullable=False),
    )
    stored = op.get_bind().exec_driver_sql(
        "SELECT run_id, truth, nodes FROM predictions"
        " JOIN runs ON runs.id = run_id JOIN benchmarks USING (fingerprint)"
    )
    rows = [{"run_id": run, "bits": _hits(truth, nodes)} for run, truth, nodes in stored]
    op.bulk_insert(hits, rows)


def _hits(*blobs: bytes) -> bytes:
    truth, predicted = (np.load(io.BytesIO(zlib.decompress(blob))) for blob in blobs)
    return np.packbits(predicted.reshape(len(truth), -1)[:, 0] == truth).tobytes()
