"""What each plot shows, apart from how it is drawn."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from math import sqrt
from typing import Literal

from hbench.analysis.breakdown import SizeBand
from hbench.analysis.costs import timing_caveats
from hbench.analysis.progress import Step
from hbench.metrics import LOWER_IS_BETTER
from hbench.records import Board, Growth, Row
from hbench.views.columns import row_name
from hbench.views.plain import method_label

_MOST_SERIES = 20
_DISTORTIONS = {
    "waited": "Some runs waited for a core.",
    "off_clock": "Some runs did much work off the clock.",
}


@dataclass(frozen=True)
class Series:
    name: str
    points: list[tuple[float, float]]


@dataclass(frozen=True)
class Axis:
    title: str
    scale: Literal["linear", "log", "time"] = "linear"
    """Times are in seconds since 1970."""


@dataclass(frozen=True)
class Plot:
    title: str
    x: Axis
    y: Axis
    series: list[Series]
    notes: tuple[str, ...] = ()


def sizes_plot(rows: Sequence[tuple[Row, list[SizeBand]]]) -> Plot:
    """A class without training documents has no place on a log scale, and is left out."""
    series = [
        Series(row_name(row), [(sqrt(b.smallest * b.largest), b.f1) for b in bands if b.smallest])
        for row, bands in rows
    ]
    axes = Axis("training documents of the class", "log"), Axis("mean F1")
    return Plot("F1 against class size", *axes, [each for each in series if each.points])


def cost_plot(board: Board, kind: str) -> Plot:
    """Of the rows whose costs are comparable: those on the frontier first, if there are many.

    One with less than half the best score would squeeze the others into a line, so it is left out.
    """
    metric = board.judged_by
    rows = [row for row in board if row.frontier is not None]
    if metric not in LOWER_IS_BETTER:
        least = max((row.run.metrics[metric] for row in rows), default=0) / 2
        rows = [row for row in rows if row.run.metrics[metric] >= least]
    shown = sorted(rows, key=lambda row: not row.frontier)[:_MOST_SERIES]
    series = []
    for row in (row for row in rows if row in shown):
        cost = row.run.seconds if kind == "time" else row.run.figure("peak_mb")
        series.append(Series(row_name(row), [(max(cost or 0, 1e-4), row.run.metrics[metric])]))
    axis = Axis("seconds to fit and predict" if kind == "time" else "peak MB", "log")
    hidden = sum(row.rank is not None for row in board) - len(series)
    note = f"Left out: {hidden} far behind, without comparable costs or for lack of room."
    return Plot(f"{metric} against {kind}", axis, Axis(metric), series, (note,) * (hidden > 0))


def scaling_plot(growths: Sequence[Growth]) -> Plot:
    series = []
    for growth in (growth for growth in growths if growth.exponents):
        times = map(
            sum, zip(growth.costs["fit_seconds"], growth.costs["predict_seconds"], strict=True)
        )
        name = method_label(growth.runs[0].method, growth.runs[0].params)
        series.append(Series(name, sorted(zip(growth.classes, times, strict=True))))
    axes = Axis("classes", "log"), Axis("seconds to fit and predict", "log")
    caveats = {name for growth in growths for run in growth.runs for name in timing_caveats(run)}
    notes = tuple(text for name, text in _DISTORTIONS.items() if name in caveats)
    return Plot("Time against classes", *axes, series[:_MOST_SERIES], notes)


def progress_plot(steps: Sequence[Step], metric: str) -> Plot:
    """A series for each spell in the lead, held level until the next change."""
    spells: list[Series] = []
    for step in steps:
        time, name = step.time.timestamp(), method_label(step.leader.method, step.leader.params)
        if spells:
            points = spells[-1].points
            points[-1] = time, points[-1][1]
        if not spells or spells[-1].name != name:
            spells.append(Series(name, []))
        if not spells[-1].points or spells[-1].points[-1][1] != step.score:
            spells[-1].points.extend([(time, step.score)] * 2)
    axes = Axis("time (UTC)", "time"), Axis(metric)
    return Plot(f"The best {metric} over time", *axes, spells[-_MOST_SERIES:])


def time_label(seconds: float, span: float) -> str:
    pattern = "%Y-%m-%d" if span > 4e5 else "%m-%d %H:%M" if span > 600 else "%H:%M:%S"
    return datetime.fromtimestamp(seconds, UTC).strftime(pattern)
