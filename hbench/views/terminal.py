"""Tables for the terminal, and results that print as their views."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from hbench.metrics import Metrics
from hbench.views.plain import printable
from hbench.views.tables import ResultTable

T = TypeVar("T")


def printing(result: T, view: Callable[[Any], RenderableType]) -> T:
    """The same dataclass, which now shows as its view at a prompt, in a notebook and to rich."""

    def text(self: T) -> str:
        console = Console(color_system=None, force_jupyter=False)
        with console.capture() as capture:
            console.print(view(self))
        return capture.get().rstrip()

    kind = type(result)
    methods = {
        "__repr__": text,
        "__rich__": view,
        "__reduce__": lambda s: (_plain, (kind, vars(s))),
    }
    return type(kind.__name__, (kind,), methods)(**vars(result))


def _plain(kind: type, fields: dict[str, Any]) -> Any:
    return kind(**fields)


def heading(title: str) -> Text:
    return Text(printable(title), style="bold")


def footnotes(notes: Iterable[str]) -> list[Text]:
    return [Text(printable(note), style="dim") for note in notes]


def table_view(table: ResultTable) -> Group:
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column, name in enumerate(table.headings):
        words = column in table.texts
        figures = max([1, *(len(cells[column]) for cells in table.rows)])
        grid.add_column(
            Text(printable(name)),
            justify="left" if words else "right",
            overflow="fold",
            min_width=None if words else figures,
        )
    for cells in table.rows:
        grid.add_row(*(Text(printable(cell)) for cell in cells))
    return Group(*[heading(table.title)] * bool(table.title), grid, *footnotes(table.notes))


def spaced(parts: Iterable[RenderableType]) -> Group:
    """With an empty line between each two."""
    return Group(*[each for part in parts for each in ("", part)][1:])


def text_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    """The first column is never folded."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column, name in enumerate(headings):
        table.add_column(name, overflow="fold", no_wrap=not column)
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    return table


def metrics_table(metrics: Metrics) -> Table:
    def written(value: float | list[float]) -> str:
        return " ".join(f"{item:.4f}" for item in (value if isinstance(value, list) else [value]))

    return text_table(("Metric", "Value"), [(name, written(v)) for name, v in metrics.items()])
