"""How cost grows with the number of classes."""

from collections.abc import Sequence
from math import log
from statistics import linear_regression

from hbench.analysis.rows import grouped, row_key
from hbench.records import Growth, Run

_FIGURES = {
    "fit_seconds": lambda run: run.fit.seconds,
    "predict_seconds": lambda run: run.predict.seconds,
    "fit_mb": lambda run: run.fit.peak_mb,
    "predict_mb": lambda run: run.predict.peak_mb,
}


def growths(runs: Sequence[Run], all_classes: int) -> tuple[Growth, ...]:
    """For each method and its parameters."""
    return tuple(_growth(each, all_classes) for each in grouped(runs, row_key))


def _growth(runs: Sequence[Run], all_classes: int) -> Growth:
    """From one method's runs. Each exponent is the slope of log cost on log classes."""
    scored = [run for run in runs if run.status == "ok"]
    sizes = [run.classes or all_classes for run in scored]
    costs = {name: [figure(run) for run in scored] for name, figure in _FIGURES.items()}
    exponents = {
        name: linear_regression(list(map(log, sizes)), [log(max(v, 1e-9)) for v in values]).slope
        for name, values in costs.items()
        if len(set(sizes)) > 1
    }
    return Growth(tuple(runs), sizes, costs, exponents)
