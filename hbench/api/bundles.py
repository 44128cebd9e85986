"""Sending runs to another board, and taking them in."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from hbench.analysis.rows import rank_runs
from hbench.api.board_reader import BoardReader
from hbench.api.datasets import list_datasets
from hbench.api.sources import DatasetName, find_problem, listed
from hbench.data.cache import cached_problem
from hbench.errors import UsageError, suggestion
from hbench.labels import Predictions
from hbench.metrics import Metrics, evaluate
from hbench.output import checked_output, replacing
from hbench.records import Benchmark, Outcome, Run
from hbench.store import queries
from hbench.store.bundles import is_bundle, read_bundle, write_bundle
from hbench.store.database import Database
from hbench.store.location import Location
from hbench.store.reference import reference_board


class Imported(NamedTuple):
    added: list[Run]
    already_there: int


def export_runs(
    output: str | os.PathLike[str],
    runs: str | int | Iterable[str | int] = (),
    *,
    db: Location = None,
) -> list[Run]:
    """Write a bundle of runs, each given by its id or, for its rows, its method's name.

    Without `runs`, it holds the scored runs behind every row.
    """
    reader, path = BoardReader(db, reference=False), checked_output(output, "a bundle", is_bundle)
    database = reader.database
    histories = list(map(reader.history, dict.fromkeys(b.fingerprint for b in reader.boards)))
    scored = {run.id: run for history in histories for run in history if run.status == "ok"}
    rows = [row for history in histories for row in rank_runs(history, "accuracy")]
    current = [run for row in rows for run in row.runs if run.id in scored]
    if not current:
        raise UsageError(f"{database.name} has no scored runs. `hbench submit svm` makes one.")

    def named(name: str) -> list[Run]:
        found = [run for run in scored.values() if str(run.id) == name]
        if not (found := found or [run for run in current if run.method == name]):
            hint = suggestion(name, (run.method for run in current))
            raise UsageError(f"{database.name} has no scored run {name!r}.{hint}")
        return found

    chosen = [run for name in listed(runs) for run in named(str(name))] or current
    by_id = dict(sorted({run.id or 0: run for run in chosen}.items()))
    predictions = queries.load_predictions(database, [run.uuid for run in by_id.values()])
    # They are loaded without their logs, which hold whatever a plugin printed, documents too.
    outcomes = [Outcome(run, predictions[run.uuid]) for run in by_id.values()]
    with replacing(path, "wb") as file:
        write_bundle(file, outcomes)
    return list(by_id.values())


def import_runs(
    bundle: str | os.PathLike[str],
    *,
    datasets: DatasetName = (),
    own: bool = False,
    db: Location = None,
) -> Imported:
    """Score a bundle's predictions against this side's own data and store them: all, or none.

    `datasets` are needed only for data that has never been used here. `own` takes the runs as
    local ones, with their logs, which suits a bundle that was saved when the board was down.
    """
    database, path = Database(db), Path(bundle).expanduser()
    benchmarks: dict[str, Benchmark] = {}
    scored = []
    for run, predicted in read_bundle(path):
        if run.fingerprint not in benchmarks:
            benchmarks[run.fingerprint] = _benchmark(run, listed(datasets), database)
        benchmark = benchmarks[run.fingerprint]
        try:
            metrics = {} if predicted is None else _scores(benchmark, predicted)
        except ValueError as error:
            raise UsageError(f"{path} is damaged: in the run of {run.method!r}, {error}.") from None
        run = replace(run, split=benchmark.split, classes=benchmark.classes, metrics=metrics)
        if not (own and run.source == "local"):
            run = replace(run, source="imported", log="")
        scored.append((benchmark, Outcome(run, predicted)))
    added = queries.add_runs(database, scored)
    return Imported(added, len(scored) - len(added))


def _scores(benchmark: Benchmark, predicted: Predictions) -> Metrics:
    return evaluate(benchmark.taxonomy, benchmark.truth, predicted.chosen, predicted.ranking)


def _benchmark(run: Run, datasets: list[DatasetName], database: Database) -> Benchmark:
    for board in (database, reference_board()):
        if any(each.fingerprint == run.fingerprint for each in queries.list_boards(board)):
            return queries.load_benchmark(board, run.fingerprint)
    if not datasets and (cached := cached_problem(run.dataset, run.fingerprint)):
        return cached.benchmark
    # A name from the bundle is never taken for a path.
    for dataset in datasets or [name for name in list_datasets() if name == run.dataset]:
        benchmark = find_problem(dataset, run.split, run.classes).benchmark
        if benchmark.fingerprint == run.fingerprint:
            return benchmark
    raise UsageError(
        f"The bundle has runs on {run.dataset!r} (fingerprint {run.fingerprint[:8]}), and no data "
        "here has that fingerprint. Pass the same data with --dataset. Nothing was imported."
    )
