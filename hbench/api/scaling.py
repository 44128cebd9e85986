"""Measuring methods at several numbers of classes."""

from collections.abc import Iterable
from typing import Any

from hbench.analysis.growth import growths
from hbench.api.sources import DEFAULT_DATASET, DatasetName, find_problem
from hbench.api.submission import MethodName, submit
from hbench.published import costs_for
from hbench.records import Scaling
from hbench.views.scaling import scaling_view
from hbench.views.terminal import printing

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
    runs = submit(*methods, dataset=dataset, split=split, classes=sizes, **options)
    published = tuple(costs_for(whole.benchmark.standard))
    return printing(Scaling(whole.name, total, growths(runs, total), published), scaling_view)
