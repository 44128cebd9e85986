"""How the best score on a board has moved."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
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
    for time, run in sorted(_dated(history, metric), key=lambda pair: pair[0]):
        key = row_key(run)
        same_code = seeds.get(key, {}).items()
        seeds[key] = {n: r for n, r in same_code if r.source_hash == run.source_hash} | {
            run.seed: run
        }
        means[key] = merit(metric, fmean(each.metrics[metric] for each in seeds[key].values()))
        best = max(means, key=means.__getitem__)
        steps.append(Step(time, merit(metric, means[best]), next(iter(seeds[best].values()))))
    return steps


def _dated(history: Sequence[Run], metric: str) -> list[tuple[datetime, Run]]:
    dated = []
    for run in history:
        with suppress(ValueError, OverflowError):  # An imported run's date may be anything.
            if metric in run.metrics:
                dated.append((datetime.fromisoformat(run.created).astimezone(UTC), run))
    return dated
