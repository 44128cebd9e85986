"""Scoring another program's predictions."""

import os
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

from hbench.api.sources import DEFAULT_DATASET, DatasetName, as_table, bare_names, find_problem
from hbench.data.predictions import read_predictions
from hbench.errors import UsageError
from hbench.labels import Predictions, are_sets, label_pairs
from hbench.metrics import Metrics, evaluate
from hbench.records import Outcome
from hbench.runs.trials import new_run
from hbench.store.database import Database
from hbench.store.location import Location
from hbench.store.queries import add_runs


def score(
    predictions: str | os.PathLike[str],
    dataset: DatasetName = DEFAULT_DATASET,
    *,
    split: str = "test",
    record: str | None = None,
    db: Location = None,
    predictions_encoding: str | None = None,
) -> Metrics:
    """Every metric for a file with a line for each of the split's documents, in their order.

    A line holds a path (`A > B`) or a name that only one node has, or is
    `{"labels": [...], "ranking": [...]}`, whose ranking is optional. `record` puts the result on
    the board under that name, marked as imported and without costs.
    """
    table = as_table(dataset)
    # A data set that is given by its name needs no encoding, so that one is the predictions'.
    if table.encoding and bare_names([table]) and not Path(table.source).exists():
        predictions_encoding = predictions_encoding or table.encoding
        dataset = replace(table, encoding=None)
    problem = find_problem(dataset, split)
    benchmark = problem.benchmark
    predicted = read_predictions(Path(predictions).expanduser(), benchmark, predictions_encoding)
    metrics = evaluate(benchmark.taxonomy, benchmark.truth, predicted.chosen, predicted.ranking)
    if record is not None:
        if not record.strip():
            raise UsageError("--record needs a name for the row.")
        run = new_run(
            problem,
            method=record.strip(),
            params={},
            seed=0,
            status="ok",
            source="imported",
            metrics=metrics,
            package=None,
            version=None,
            source_hash=_hash_of(predicted),
            threads=0,
            processor="",
            libraries={},
        )
        add_runs(Database(db), [(benchmark, Outcome(run, predicted))])
    return metrics


def _hash_of(predicted: Predictions) -> str:
    rows, nodes = label_pairs(predicted.chosen)
    parts = nodes, rows if are_sets(predicted.chosen) else None, predicted.ranking
    content = b"".join(part.astype("<i4").tobytes() for part in parts if part is not None)
    return sha256(content).hexdigest()[:16]
