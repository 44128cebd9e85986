"""Cost against the number of classes, as a table and a plot."""

from rich.console import RenderableType

from hbench.records import Growth, Scaling
from hbench.views.columns import megabytes, seconds
from hbench.views.drawing import plot_view
from hbench.views.plain import method_label
from hbench.views.plots import scaling_plot
from hbench.views.tables import ResultTable, published_table
from hbench.views.terminal import spaced, table_view

_COLUMNS = {
    "fit_seconds": ("Fit", seconds),
    "predict_seconds": ("Predict", seconds),
    "fit_mb": ("Fit memory", megabytes),
    "predict_mb": ("Predict memory", megabytes),
}


def scaling_view(scaling: Scaling) -> RenderableType:
    table = ResultTable(
        f"{scaling.dataset}, by number of classes",
        ["Method", "Classes", *(heading for heading, _ in _COLUMNS.values())],
        [row for growth in scaling.growths for row in _rows(growth, scaling.classes)],
        ["Cost grows about as classes ^ exponent; memory includes Python's own."],
    )
    plot = scaling_plot(scaling.growths)
    published = (table_view(published_table(results)) for results in scaling.published)
    return spaced([table_view(table), *[plot_view(plot)] * bool(plot.series), *published])


def _rows(growth: Growth, all_classes: int) -> list[list[str]]:
    rows = [
        [f"{size:,}", *(write(growth.costs[key][row]) for key, (_, write) in _COLUMNS.items())]
        for row, size in enumerate(growth.classes)
    ]
    failed = [run for run in growth.runs if run.status != "ok"]
    rows += [[f"{run.classes or all_classes:,}", run.status, "", "", ""] for run in failed]
    if growth.exponents:
        rows.append(["exponent", *(f"{growth.exponents[key]:.2f}" for key in _COLUMNS)])
    label = method_label(growth.runs[0].method, growth.runs[0].params)
    return [["" if number else label, *cells] for number, cells in enumerate(rows)]
