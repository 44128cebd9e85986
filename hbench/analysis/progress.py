"""How the best score on a board has moved."""

from collections.abc import Sequence
from datetime import datetime
from statistics import fmean
from typing import Any, NamedTuple

from hbench.analysis.rows import merit, row_key
from hbench.records import Run


class Step(NamedTuple):
    time: datetime
    score: float
    leader: Run


def best_over_time(history: Sequence[Run], metric: str) -> list[Step]:
    """The board's best row after each run. A mean over seeds can fall, so this can too."""
    seeds: dict[Any, dict[int, Run]] = {}
    means: dict[Any, float] = {}
    steps = []
    dated = ((time, run) for run in history if metric in run.metrics and (time := run.time))
    for time, run in sorted(dated, key=lambda pair: pair[0]):
        key = row_key(run)
        alike = {
            seed: other
            for seed, other in seeds.get(key, {}).items()
            if (other.source_hash, other.validation) == (run.source_hash, run.validation)
        }
        seeds[key] = alike | {run.seed: run}
        means[key] = merit(metric, fmean(each.metrics[metric] for each in seeds[key].values()))
        best = max(means, key=means.__getitem__)
        steps.append(Step(time, merit(metric, means[best]), next(iter(seeds[best].values()))))
    return steps
