"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "benchmarks",
        sa.Column("fingerprint", sa.Text, primary_key=True),
        sa.Column("split", sa.Text, nullable=False),
        sa.Column("classes", sa.Integer),
        sa.Column("standard", sa.Text),
        sa.Column("names", sa.LargeBinary, nullable=False),
        sa.Column("parents", sa.LargeBinary, nullable=False),
        sa.Column("truth", sa.LargeBinary, nullable=False),
        sa.Column("training_sizes", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "runs",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("uuid", sa.Text, nullable=False, unique=True),
        sa.Column("created", sa.Text, nullable=False),
        sa.Column(
            "fingerprint",
            sa.Text,
            sa.ForeignKey("benchmarks.fingerprint"),
            nullable=False,
            index=True,
        ),
        sa.Column("dataset", sa.Text, nullable=False),
        sa.Column("method", sa.Text, nullable=False),
        sa.Column("params", sa.JSON, nullable=False),
        sa.Column("seed", sa.BigInteger, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("error", sa.Text),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("metrics", sa.JSON, nullable=False),
        sa.Column("fit", sa.JSON(none_as_null=True)),
        sa.Column("predict", sa.JSON(none_as_null=True)),
        sa.Column("model_bytes", sa.BigInteger),
        sa.Column("models", sa.BigInteger),
        sa.Column("package", sa.Text),
        sa.Column("version", sa.Text),
        sa.Column("source_hash", sa.Text, nullable=False),
        sa.Column("threads", sa.Integer, nullable=False),
        sa.Column("processor", sa.Text, nullable=False),
        sa.Column("libraries", sa.JSON, nullable=False),
        sa.Column("log", sa.Text, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "predictions",
        sa.Column(
            "run_id", sa.Integer, sa.ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("nodes", sa.LargeBinary, nullable=False),
    )
