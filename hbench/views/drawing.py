"""Drawing a plot: in the terminal with plotext, and as an image with Vega-Lite."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle
from math import log10
from typing import Any

import numpy as np
from rich.columns import Columns
from rich.console import Console, ConsoleOptions, RenderableType
from rich.text import Text

from hbench.views.plain import printable
from hbench.views.plots import Axis, Plot, time_label
from hbench.views.terminal import footnotes, heading

IMAGE_FORMATS = (".svg", ".png", ".pdf")
_MARKERS = "abcdefghijklmnopqrst"
_COLOURS = (12, 10, 9, 14, 13, 3)  # Of the terminal's sixteen.
_WIDEST, _HEIGHT, _TICKS = 110, 18, 5
# For each scale, the least span that its ticks can show, and the margin for a smaller one.
_SPANS = {"linear": (0.004, 0.02), "log": (0.02, 0.3), "time": (2, 2)}
_SHAPES = ["circle", "square", "triangle-up", "diamond", "cross", "triangle-down", "triangle-left"]


def plot_view(plot: Plot) -> RenderableType:
    return _TerminalPlot(plot)


@dataclass(frozen=True)
class _TerminalPlot:
    """Each series has a letter, so that it can be read without colour."""

    plot: Plot

    def __rich_console__(self, _: Console, options: ConsoleOptions) -> Iterator[RenderableType]:
        import plotext

        plot = self.plot
        names = dict.fromkeys(series.name for series in plot.series)
        looks = dict(zip(names, zip(_MARKERS, cycle(_COLOURS)), strict=False))
        plotext.clear_figure()
        plotext.theme("clear")
        plotext.limit_size(False, False)
        plotext.plot_size(max(30, min(options.max_width, _WIDEST)), _HEIGHT)
        places: list[Any] = [
            (_place(plot.x, xs), _place(plot.y, ys), *looks[series.name])
            for series in reversed(plot.series)  # The first is drawn last, on top.
            for xs, ys in [zip(*series.points, strict=True)]
        ]
        for xs, ys, _marker, colour in places:
            plotext.plot(xs, ys, marker="·", color=colour)
        for xs, ys, marker, colour in places:
            plotext.scatter(xs, ys, marker=marker, color=colour)
        for side, axis, set_ticks, set_limits in (
            (0, plot.x, plotext.xticks, plotext.xlim),
            (1, plot.y, plotext.yticks, plotext.ylim),
        ):
            ticks, labels = _ticks(axis, [value for each in places for value in each[side]])
            set_ticks(ticks, labels)
            set_limits(ticks[0], ticks[-1])
        plotext.xlabel(plot.x.title)
        plotext.ylabel(plot.y.title)
        yield heading(plot.title)
        yield Text.from_ansi(str(plotext.build()).rstrip("\n"), no_wrap=True)
        keys = (
            Text.assemble((marker, f"bold color({colour})"), printable(f" {name}"))
            for name, (marker, colour) in looks.items()
        )
        yield Columns(keys, padding=(0, 2))
        yield from footnotes(plot.notes)


def _place(axis: Axis, values: Any) -> list[float]:
    return list(map(log10 if axis.scale == "log" else float, values))


def _limits(axis: Axis, places: list[float]) -> tuple[float, float]:
    """Values that are all alike are given room on either side, or no tick could tell them."""
    low, high = min(places), max(places)
    least, margin = _SPANS[axis.scale]
    return (low, high) if high - low >= least else (low - margin, high + margin)


def _ticks(axis: Axis, places: list[float]) -> tuple[list[float], list[str]]:
    low, high = _limits(axis, places)
    ticks = np.linspace(low, high, _TICKS).tolist()
    if axis.scale == "time":
        return ticks[::2], [time_label(tick, high - low) for tick in ticks[::2]]
    if axis.scale == "log":
        return ticks, [f"{10**t:,.0f}" if t >= 1 else f"{10**t:.2g}" for t in ticks]
    return ticks, [f"{tick:.3f}" for tick in ticks]


def image(plot: Plot, suffix: str) -> bytes:
    import vl_convert

    options: dict[str, Any] = {"vl_spec": _specification(plot), "allowed_base_urls": []}
    if suffix == ".svg":
        return vl_convert.vegalite_to_svg(**options).encode()
    if suffix == ".pdf":
        return vl_convert.vegalite_to_pdf(**options)
    return vl_convert.vegalite_to_png(**options, scale=2)


def _specification(plot: Plot) -> dict[str, Any]:
    """Names reach Vega only as values, never as part of an expression."""
    values = [
        {"name": printable(each.name), "line": line, "step": step}
        | {"x": _for_vega(plot.x, x), "y": _for_vega(plot.y, y)}
        for line, each in enumerate(plot.series)
        for step, (x, y) in enumerate(each.points)
    ]
    xs, ys = zip(*(point for each in plot.series for point in each.points), strict=True)
    names = list(dict.fromkeys(printable(each.name) for each in plot.series))
    name = {"field": "name", "type": "nominal", "title": None, "scale": {"domain": names}}
    lines = {"detail": {"field": "line"}, "order": {"field": "step"}}
    return {
        "title": {"text": plot.title, "subtitle": list(plot.notes) or None, "anchor": "start"},
        "width": 360,
        "height": 280,
        "data": {"values": values},
        "encoding": {"x": _channel("x", plot.x, xs), "y": _channel("y", plot.y, ys), "color": name},
        "layer": [
            {"mark": "line", "encoding": lines},
            {
                "mark": {"type": "point", "filled": True, "size": 70, "opacity": 1},
                "encoding": {"shape": name | {"scale": {"domain": names, "range": _SHAPES}}},
            },
        ],
        "config": {"legend": {"labelLimit": 200}},
    }


def _channel(field: str, axis: Axis, values: Any) -> dict[str, Any]:
    timed, limits = axis.scale == "time", _limits(axis, _place(axis, values))
    domain = [10**end if axis.scale == "log" else _for_vega(axis, end) for end in limits]
    scale = {"type": "utc"} if timed else {"type": axis.scale, "zero": False, "nice": False}
    return {
        "field": field,
        "type": "temporal" if timed else "quantitative",
        "title": axis.title,
        "scale": scale | {"domain": domain, "padding": 12},
        "axis": {"tickCount": 5, "gridColor": "#eee", "labelOverlap": "greedy"},
    }


def _for_vega(axis: Axis, value: float) -> float:
    return value * 1000 if axis.scale == "time" else value
