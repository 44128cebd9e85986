"""The tables as they are today. A change here needs a migration, and a new REVISION."""

import sqlalchemy as sa

REVISION = "0003"
VERSION_TABLE = "hbench_version"

metadata = sa.MetaData()

benchmarks = sa.Table(
    "benchmarks",
    metadata,
    sa.Column("fingerprint", sa.Text, primary_key=True),
    sa.Column("split", sa.Text, nullable=False),
    sa.Column("classes", sa.Integer),
    sa.Column("standard", sa.Text),
    sa.Column("taxonomy", sa.LargeBinary, nullable=False),
    sa.Column("truth", sa.LargeBinary, nullable=False),
    sa.Column("training_sizes", sa.LargeBinary, nullable=False),
    sa.Column("originals", sa.LargeBinary),  # Null until the next run, on a migrated board.
    sa.Column("sets", sa.Boolean, nullable=False, server_default=sa.false()),
)

runs = sa.Table(
    "runs",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("uuid", sa.Text, nullable=False, unique=True),
    sa.Column("created", sa.Text, nullable=False),
    sa.Column(
        "fingerprint", sa.Text, sa.ForeignKey("benchmarks.fingerprint"), nullable=False, index=True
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
    # Orders the runs. It is `created` in seconds since 1970, but never after the run was stored.
    sa.Column("made_at", sa.Double, nullable=False, server_default="0"),
    sa.Column("validation", sa.Text),
    sqlite_autoincrement=True,  # An id is never given to a second run.
)

predictions = sa.Table(
    "predictions",
    metadata,
    sa.Column("run_id", sa.Integer, sa.ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    # The chosen labels. An older hbench put the ranking here, whose first is the choice.
    sa.Column("nodes", sa.LargeBinary, nullable=False),
    sa.Column("ranking", sa.LargeBinary),
)

# Which documents a run got exactly right, a bit each: a board need not unpack its predictions.
hits = sa.Table(
    "hits",
    metadata,
    sa.Column("run_id", sa.Integer, sa.ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("bits", sa.LargeBinary, nullable=False),
)

# Scored runs that were removed, which still count as looks at a test split.
removals = sa.Table(
    "removals",
    metadata,
    sa.Column("uuid", sa.Text, primary_key=True),
    sa.Column("fingerprint", sa.Text, nullable=False),
    sa.Column("method", sa.Text, nullable=False),
)
