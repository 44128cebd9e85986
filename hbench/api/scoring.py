"""Scoring another program's predictions."""

import os
from pathlib import Path

from hbench.api.sources import DEFAULT_DATASET, DatasetName, find_problem
from hbench.data.predictions import read_predictions
from hbench.metrics import Metrics, evaluate


def score(
    predictions: str | os.PathLike[str],
    dataset: DatasetName = DEFAULT_DATASET,
    *,
    split: str = "test",
) -> Metrics:
    """Every metric for a file with a line for each of the split's documents, in their order.

    A line holds a path (`A > B`) or a name that only one node has.
    """
    benchmark = find_problem(dataset, split).benchmark
    predicted = read_predictions(Path(predictions).expanduser(), benchmark)
    return evaluate(benchmark.taxonomy, benchmark.truth, predicted)
