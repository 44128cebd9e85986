"""What a board says of each row besides its figures."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from hbench.analysis.rows import merit
from hbench.analysis.significance import Sample, tied_with_leader
from hbench.metrics import LOWER_IS_BETTER
from hbench.records import Row


def annotated(
    rows: Sequence[Row], metric: str, sample_of: Callable[[Sequence[Row]], list[Sample]]
) -> list[Row]:
    """The rows with their intervals, spreads, ties and places on the frontier."""
    places = [place for place, row in enumerate(rows) if metric in row.run.metrics]
    scored, result = [rows[place] for place in places], list(rows)
    if not scored:
        return result
    samples = sample_of(scored)
    merits = [merit(metric, row.run.metrics[metric]) for row in scored]
    ties = tied_with_leader(samples, int(np.argmax(merits)))
    for place, sample, tied, best in zip(
        places, samples, ties, _frontier(scored, merits), strict=True
    ):
        scores = [run.metrics[metric] for run in rows[place].runs]
        result[place] = replace(
            rows[place],
            interval=interval_of(metric, sample),
            spread=float(np.std(scores, ddof=1)) if len(scores) > 1 else None,
            tied=tied,
            frontier=best,
        )
    return result


def interval_of(metric: str, sample: Sample) -> tuple[float, float] | None:
    """Cut to what the metric can be."""
    interval, most = sample.interval(), np.inf if metric in LOWER_IS_BETTER else 1.0
    return interval and (max(interval[0], 0.0), min(interval[1], most))


def _frontier(rows: Sequence[Row], merits: Sequence[float]) -> list[bool | None]:
    """None for a row whose costs are missing or not comparable."""
    known = [
        n for n, row in enumerate(rows) if row.comparable_costs and row.run.seconds is not None
    ]
    losses = np.array(
        [[-merits[n], rows[n].run.seconds, rows[n].run.figure("peak_mb")] for n in known]
    )
    frontier: list[bool | None] = [None] * len(rows)
    for place, own in zip(known, losses, strict=True):
        frontier[place] = not ((losses <= own).all(axis=1) & (losses < own).any(axis=1)).any()
    return frontier
