"""Measuring methods at several numbers of classes."""

from collections.abc import Iterable
from typing import Any

from hbench.analysis.growth import growth
from hbench.api.sources import DEFAULT_DATASET, DatasetName, find_problem
from hbench.api.submission import MethodName, submit
from hbench.published import costs_for
from hbench.records import Run, Scaling

SIZES = (100, 1_000, 10_000)


def scale(
    *methods: MethodName | Iterable[MethodName],
    dataset: DatasetName = DEFAULT_DATASET,
    split: str = "test",
    **options: Any,
) -> Scaling:
    """Run at 100, 1,000, 10,000 and all classes, and fit each cost's growth exponent.

    The other options are those of `submit`, and each size is stored as a board of its own.
    """
    whole = find_problem(dataset, split)
    total = int((whole.benchmark.training_sizes > 0).sum())
    sizes = [*(size for size in SIZES if size < total), None]
    by_setting: dict[str, list[Run]] = {}
    for run in submit(*methods, dataset=dataset, split=split, classes=sizes, **options):
        by_setting.setdefault(f"{run.method} {run.params}", []).append(run)
    growths = tuple(growth(runs, total) for runs in by_setting.values())
    return Scaling(whole.name, total, growths, tuple(costs_for(whole.benchmark.standard)))
