"""Records in, records out."""

import json
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from math import inf
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sa

from hbench.labels import Predictions, are_sets
from hbench.records import Benchmark, Cost, Outcome, Run
from hbench.store import blobs
from hbench.store.database import Database
from hbench.store.schema import benchmarks, hits, predictions, removals, runs

_NAMES_PER_QUERY = 900


class BoardSummary(NamedTuple):
    dataset: str
    split: str
    classes: int | None
    fingerprint: str
    standard: str | None
    sets: bool
    runs: int


def add_runs(database: Database, results: Iterable[tuple[Benchmark, Outcome]]) -> list[Run]:
    """Store all or none. Returns, with their ids, those that the board did not have."""
    added, known = [], set()
    with database.writing() as connection:
        for benchmark, (run, predicted) in results:
            if benchmark.fingerprint not in known:
                _add_benchmark(connection, benchmark)
                known.add(benchmark.fingerprint)
            if connection.scalar(sa.select(sa.exists().where(runs.c.uuid == run.uuid))):
                continue
            fields = {key: value for key, value in run.as_dict().items() if key in runs.c}
            del fields["id"]
            fields["made_at"] = min(run.time.timestamp() if run.time else inf, time.time())
            inserted: Any = connection.execute(runs.insert(), fields).inserted_primary_key
            if predicted is not None:
                _add_predictions(connection, inserted.id, benchmark, predicted)
            connection.execute(removals.delete().filter_by(uuid=run.uuid))
            added.append(replace(run, id=inserted.id))
    return added


def list_boards(database: Database) -> list[BoardSummary]:
    """The most recently used first."""
    keys = (
        runs.c.dataset,
        benchmarks.c.split,
        benchmarks.c.classes,
        runs.c.fingerprint,
        benchmarks.c.standard,
        benchmarks.c.sets,
    )
    query = sa.select(*keys, sa.func.count()).select_from(runs.join(benchmarks)).group_by(*keys)
    newest_first = sa.func.max(runs.c.made_at).desc(), sa.func.max(runs.c.id).desc()
    return [BoardSummary(*row) for row in _all(database, query.order_by(*newest_first))]


def load_runs(database: Database, fingerprint: str) -> list[Run]:
    """Oldest first, by when they were made, and without their logs, which may be long."""
    if database.is_blank():
        return []
    # JSON is fetched as text: msgspec reads it several times as fast, and much of it repeats.
    columns = [
        sa.cast(column, sa.Text).label(column.name) if isinstance(column.type, sa.JSON) else column
        for column in runs.c
        if column.name not in ("log", "made_at")
    ]
    query = sa.select(*columns, benchmarks.c.split, benchmarks.c.classes).join(benchmarks)
    with database.reading() as connection:
        found = connection.execute(
            query.where(runs.c.fingerprint == fingerprint).order_by(runs.c.made_at, runs.c.id)
        )
        names, rows = list(found.keys()), found.all()
    repeated, cost = cache(json.loads), msgspec.json.Decoder(Cost).decode
    loaded = []
    for row in rows:
        fields = dict(zip(names, row, strict=True))
        fields["metrics"] = msgspec.json.decode(fields["metrics"])
        fields["fit"] = fields["fit"] and cost(fields["fit"])
        fields["predict"] = fields["predict"] and cost(fields["predict"])
        fields["params"] = dict(repeated(fields["params"]))
        fields["libraries"] = dict(repeated(fields["libraries"]))
        loaded.append(Run(**fields))
    return loaded


def load_logs(database: Database, uuids: Sequence[str]) -> dict[str, str]:
    return dict(_by_uuid(database, sa.select(runs.c.uuid, runs.c.log), uuids))


def load_predictions(database: Database, uuids: Sequence[str]) -> dict[str, Predictions]:
    query = sa.select(runs.c.uuid, predictions.c.nodes, predictions.c.ranking).join(predictions)
    found = _by_uuid(database, query, uuids)
    return {uuid: blobs.unpack_predictions(*packed) for uuid, *packed in found}


def load_hits(database: Database, fingerprint: str) -> dict[str, bytes]:
    """By UUID, for `blobs.unpack_hits`."""
    query = sa.select(runs.c.uuid, hits.c.bits).join(hits).where(runs.c.fingerprint == fingerprint)
    return dict(_all(database, query))


def count_removals(database: Database, fingerprint: str) -> Counter[str]:
    """By method."""
    query = sa.select(removals.c.method).filter_by(fingerprint=fingerprint)
    return Counter(method for (method,) in _all(database, query))


def locate_run(database: Database, name: str) -> str | None:
    """The fingerprint of the run with this id or UUID."""
    is_id = name.isascii() and name.isdecimal() and len(name) < 10
    query = sa.select(runs.c.fingerprint).where(
        runs.c.id == int(name) if is_id else runs.c.uuid == name
    )
    return next((fingerprint for (fingerprint,) in _all(database, query)), None)


def remove_runs(database: Database, doomed: Sequence[Run]) -> None:
    """All or none. A benchmark's truth and taxonomy go with its last run."""
    with database.writing() as connection:
        for run in doomed:
            gone = connection.execute(runs.delete().filter_by(uuid=run.uuid)).rowcount
            if gone and run.status == "ok":
                connection.execute(
                    removals.insert(), {c.name: getattr(run, c.name) for c in removals.c}
                )
        used = benchmarks.c.fingerprint.in_(sa.select(runs.c.fingerprint))
        connection.execute(benchmarks.delete().where(~used))


def load_benchmark(database: Database, fingerprint: str) -> Benchmark:
    with database.reading() as connection:
        row = connection.execute(benchmarks.select().filter_by(fingerprint=fingerprint)).one()
    return Benchmark(
        fingerprint=fingerprint,
        split=row.split,
        taxonomy=blobs.unpack_taxonomy(row.taxonomy),
        truth=blobs.unpack_labels(row.truth),
        training_sizes=blobs.unpack_array(row.training_sizes),
        classes=row.classes,
        standard=row.standard,
        originals=row.originals and blobs.unpack_array(row.originals),
    )


def _all(database: Database, query: sa.Executable) -> Sequence[Any]:
    if database.is_blank():
        return []
    with database.reading() as connection:
        return connection.execute(query).all()


def _by_uuid(database: Database, query: Any, uuids: Sequence[str]) -> list[Any]:
    starts = range(0, len(uuids), _NAMES_PER_QUERY)
    queries = (query.where(runs.c.uuid.in_(uuids[at : at + _NAMES_PER_QUERY])) for at in starts)
    return [row for each in queries for row in _all(database, each)]


def _add_predictions(
    connection: sa.Connection, run_id: int, benchmark: Benchmark, predicted: Predictions
) -> None:
    ranking = None if predicted.ranking is None else blobs.pack_arrays(predicted.ranking)
    packed = {"nodes": blobs.pack_labels(predicted.chosen), "ranking": ranking}
    connection.execute(predictions.insert(), {"run_id": run_id, **packed})
    bits = blobs.pack_hits(benchmark, predicted.chosen)
    connection.execute(hits.insert(), {"run_id": run_id, "bits": bits})


def _add_benchmark(connection: sa.Connection, benchmark: Benchmark) -> None:
    """Or complete the one that an older hbench stored."""
    its_row = benchmarks.c.fingerprint == benchmark.fingerprint
    stored = connection.execute(sa.select(benchmarks.c.originals).where(its_row)).first()
    if not stored:
        fields = {
            "fingerprint": benchmark.fingerprint,
            "split": benchmark.split,
            "classes": benchmark.classes,
            "standard": benchmark.standard,
            "taxonomy": blobs.pack_taxonomy(benchmark.taxonomy),
            "truth": blobs.pack_labels(benchmark.truth),
            "sets": are_sets(benchmark.truth),
            "training_sizes": blobs.pack_arrays(benchmark.training_sizes),
        }
        connection.execute(benchmarks.insert(), fields)
    if benchmark.originals is not None and not (stored and stored.originals):
        packed = blobs.pack_arrays(benchmark.originals)
        connection.execute(benchmarks.update().where(its_row).values(originals=packed))
