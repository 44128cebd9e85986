"""Records in, records out."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa

from hbench.records import Benchmark, Cost, Outcome, Run
from hbench.store import blobs
from hbench.store.database import Database
from hbench.store.schema import benchmarks, predictions, runs
from hbench.taxonomy import Taxonomy


class BoardSummary(NamedTuple):
    dataset: str
    split: str
    classes: int | None
    fingerprint: str
    standard: str | None
    runs: int


def add_runs(database: Database, results: Iterable[tuple[Benchmark, Outcome]]) -> list[Run]:
    """Store all or none. Returns, with their ids, those that the board did not have."""
    added = []
    with database.writing() as connection:

        def has(column: sa.Column[str], value: str) -> bool:
            return bool(connection.scalar(sa.select(sa.exists().where(column == value))))

        for benchmark, (run, nodes) in results:
            if has(runs.c.uuid, run.uuid):
                continue
            if not has(benchmarks.c.fingerprint, benchmark.fingerprint):
                connection.execute(benchmarks.insert(), _benchmark_fields(benchmark))
            fields = {key: value for key, value in run.as_dict().items() if key in runs.c}
            del fields["id"]
            run_id = connection.scalar(runs.insert().returning(runs.c.id), fields)
            if nodes is not None:
                packed = blobs.pack_array(nodes)
                connection.execute(predictions.insert(), {"run_id": run_id, "nodes": packed})
            added.append(replace(run, id=run_id))
    return added


def list_boards(database: Database) -> list[BoardSummary]:
    """The most recently used first."""
    if database.is_blank():
        return []
    keys = (
        runs.c.dataset,
        benchmarks.c.split,
        benchmarks.c.classes,
        runs.c.fingerprint,
        benchmarks.c.standard,
    )
    query = sa.select(*keys, sa.func.count()).select_from(runs.join(benchmarks)).group_by(*keys)
    with database.reading() as connection:
        rows = connection.execute(query.order_by(sa.func.max(runs.c.id).desc()))
        return [BoardSummary(*row) for row in rows]


def load_runs(database: Database, fingerprint: str) -> list[Run]:
    """Oldest first."""
    if database.is_blank():
        return []
    query = (
        sa.select(runs, benchmarks.c.split, benchmarks.c.classes)
        .join(benchmarks)
        .order_by(runs.c.id)
    )
    with database.reading() as connection:
        rows = connection.execute(query.where(runs.c.fingerprint == fingerprint)).mappings()
        return [_run(dict(row)) for row in rows]


def load_benchmark(database: Database, fingerprint: str) -> Benchmark:
    with database.reading() as connection:
        row = connection.execute(benchmarks.select().filter_by(fingerprint=fingerprint)).one()
    taxonomy = Taxonomy(blobs.unpack_names(row.names), blobs.unpack_array(row.parents))
    truth, sizes = blobs.unpack_array(row.truth), blobs.unpack_array(row.training_sizes)
    return Benchmark(fingerprint, row.split, taxonomy, truth, sizes, row.classes, row.standard)


def load_predictions(database: Database, run_id: int) -> np.ndarray:
    query = sa.select(predictions.c.nodes).filter_by(run_id=run_id)
    with database.reading() as connection:
        return blobs.unpack_array(connection.execute(query).scalar_one())


def _benchmark_fields(benchmark: Benchmark) -> dict[str, Any]:
    return {
        "fingerprint": benchmark.fingerprint,
        "split": benchmark.split,
        "classes": benchmark.classes,
        "standard": benchmark.standard,
        "names": blobs.pack_names(benchmark.taxonomy.names),
        "parents": blobs.pack_array(benchmark.taxonomy.parents),
        "truth": blobs.pack_array(benchmark.truth),
        "training_sizes": blobs.pack_array(benchmark.training_sizes),
    }


def _run(fields: dict[str, Any]) -> Run:
    costs: dict[str, Any] = {
        phase: Cost(**fields[phase]) for phase in ("fit", "predict") if fields[phase]
    }
    return Run(**fields | costs)
