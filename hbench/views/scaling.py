"""Cost against the number of classes, as a table and a plot."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle
from math import ceil, floor, log10

import plotext
from rich.console import Console, ConsoleOptions, RenderableType
from rich.table import Table
from rich.text import Text

from hbench.records import Growth, Scaling
from hbench.views.columns import megabytes, seconds
from hbench.views.plain import method_label, printable
from hbench.views.terminal import plain_table, published_view

_COLUMNS = {
    "fit_seconds": ("Fit", seconds),
    "predict_seconds": ("Predict", seconds),
    "fit_mb": ("Fit memory", megabytes),
    "predict_mb": ("Predict memory", megabytes),
}
_MARKERS = "ox+*#@%&=sv^"
_COLOURS = ("blue", "green", "red", "cyan", "magenta", "orange")


@dataclass(frozen=True)
class ScalingView:
    scaling: Scaling

    def __rich_console__(self, _: Console, options: ConsoleOptions) -> Iterator[RenderableType]:
        yield Text(printable(f"{self.scaling.dataset}, by number of classes"), style="bold")
        yield self._table()
        yield Text("Cost grows about as classes ^ exponent; memory includes Python's own.", "dim")
        if curves := [growth for growth in self.scaling.growths if growth.exponents]:
            yield Text.from_ansi(_plot(curves, min(options.max_width, 100)))
            yield Text("  ".join(f"{m} {_label(g)}" for g, m in zip(curves, cycle(_MARKERS))))
        for results in self.scaling.published:
            yield from published_view(results)

    def _table(self) -> Table:
        table = plain_table("Method", "Classes", *(heading for heading, _ in _COLUMNS.values()))
        for growth in self.scaling.growths:
            rows = [
                [
                    f"{size:,}",
                    *(write(growth.costs[key][row]) for key, (_, write) in _COLUMNS.items()),
                ]
                for row, size in enumerate(growth.classes)
            ]
            failed = [run for run in growth.runs if run.status != "ok"]
            rows += [[f"{run.classes or self.scaling.classes:,}", run.status] for run in failed]
            if growth.exponents:
                rows.append(["exponent", *(f"{growth.exponents[key]:.2f}" for key in _COLUMNS)])
            for number, cells in enumerate(rows):
                label = "" if number else _label(growth)
                style = "bold" if cells[0] == "exponent" else None
                table.add_row(*map(Text, [label, *cells]), style=style)
        return table


def _label(growth: Growth) -> str:
    return printable(method_label(growth.runs[0].method, growth.runs[0].params))


def _plot(curves: list[Growth], width: int) -> str:
    plotext.clear_figure()
    plotext.theme("clear")
    plotext.limit_size(False, False)
    plotext.plot_size(width, 18)
    plotext.title("Fit plus predict, in seconds, against classes")
    heights: list[float] = []
    for growth, marker, colour in zip(curves, cycle(_MARKERS), cycle(_COLOURS)):
        totals = zip(growth.costs["fit_seconds"], growth.costs["predict_seconds"], strict=True)
        logs = [log10(sum(pair)) for pair in totals]
        plotext.plot(list(map(log10, growth.classes)), logs, marker=marker, color=colour)
        heights += logs
    sizes = sorted({size for growth in curves for size in growth.classes})
    decades = range(floor(min(heights)), ceil(max(heights)) + 1)
    plotext.xticks(list(map(log10, sizes)), [f"{size:,}" for size in sizes])
    plotext.yticks(list(decades), [f"{10.0**decade:g}" for decade in decades])
    plotext.ylim(decades[0], decades[-1])
    return "\n" + str(plotext.build())
