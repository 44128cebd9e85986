"""Boards and scores as rich tables."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from rich import box
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderableType
from rich.table import Table
from rich.text import Text

from hbench.metrics import Metrics
from hbench.records import Board, Published, Row
from hbench.views.columns import EXTRA, Column, board_columns, board_notes, row_label
from hbench.views.plain import data_label, printable

_NEW = "»"
_NARROWEST_METHOD = 8
_GAP = 2


@dataclass(frozen=True)
class BoardTable:
    """Fits itself to the terminal. Rows that hold a run in `new` are highlighted."""

    board: Board
    new: Collection[int | None] = ()

    def __rich_console__(self, _: Console, options: ConsoleOptions) -> Iterator[RenderableType]:
        board = self.board
        yield Text(
            printable(f"{data_label(board.dataset, board.classes)}, {board.split} split"),
            style="bold",
        )
        scored = [row for row in board if row.run.status == "ok"]
        if scored:
            yield self._table(scored, options.max_width)
        for row in board:
            if row.run.status != "ok":
                head = f"{row_label(row)} failed (run {row.run.id}, {row.run.status})"
                yield Text.assemble(
                    (printable(head), "red"), f" in {printable(row.run.error or '')}"
                )
        for note in (*board_notes(board), *board.notes):
            yield Text(printable(note), style="dim")
        for results in board.published:
            yield from published_view(results)

    def _table(self, rows: list[Row], width: int) -> Table:
        ranks = [f"{_NEW * self._is_new(row)}{row.rank or '-'}" for row in rows]
        labels = [printable(row_label(row)) for row in rows]
        longest = max(map(cell_len, ["Method", *labels]))
        room = width - max(map(len, ranks)) - _GAP
        columns, with_ids = self._fitting(rows, room, longest)

        table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 0, 0, 1), pad_edge=False)
        table.add_column("#", justify="right", no_wrap=True)
        spare = room - _width(columns, rows)
        table.add_column("Method", overflow="fold", width=max(1, min(longest, spare)))
        for column in columns:
            style = "underline" if column.key == self.board.sort else ""
            heading = Text(column.heading.replace(" ", "\n"), style=style)
            table.add_column(heading, justify="right", no_wrap=True)
        if with_ids:
            table.add_column("Run", justify="right", no_wrap=True)
        for row, rank, label in zip(rows, ranks, labels, strict=True):
            cells = [rank, label, *(column.cell(row) for column in columns)]
            cells += [str(row.run.id or "-")] * with_ids
            table.add_row(*map(Text, cells), style="bold green" if self._is_new(row) else None)
        return table

    def _fitting(self, rows: list[Row], room: int, longest: int) -> tuple[list[Column], bool]:
        """The columns that fit in `room` beside the methods' names, and whether run ids do."""
        ids = _GAP + max(len("Run"), *(len(str(row.run.id or "")) for row in rows))
        for extras in reversed(range(len(EXTRA) + 1)):
            columns = board_columns(self.board, extras)
            if _width(columns, rows) + ids + longest <= room:
                return columns, True
        # Figures are never cut short: on a narrow terminal, whole columns go.
        while len(columns) > 1 and _width(columns, rows) + min(longest, _NARROWEST_METHOD) > room:
            columns.remove(next(c for c in reversed(columns) if c.key != self.board.sort))
        return columns, False

    def _is_new(self, row: Row) -> bool:
        return any(run.id in self.new for run in row.runs)


def _width(columns: list[Column], rows: list[Row]) -> int:
    return sum(
        _GAP + max(map(len, [*column.heading.split(), *map(column.cell, rows)]))
        for column in columns
    )


def plain_table(first: str, *others: str) -> Table:
    """A column of names, then columns of figures."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    table.add_column(first, overflow="fold")
    for heading in others:
        table.add_column(heading, justify="right", overflow="fold")
    return table


def text_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    table = plain_table(*headings)
    for column in table.columns:
        column.justify, column.no_wrap = "left", column is table.columns[0]
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    return table


def published_view(results: Published) -> Iterator[RenderableType]:
    yield Text(f"\nPublished: {results.title}", style="bold")
    table = plain_table(*(name.replace("_", "\n") for name in results.rows[0]))
    for row in results.rows:
        table.add_row(*row.values())
    yield table
    yield Text(f"{results.source}\n{results.caveat}", style="dim")


def metrics_table(metrics: Metrics) -> Table:
    def written(value: float | list[float]) -> str:
        return " ".join(f"{item:.4f}" for item in (value if isinstance(value, list) else [value]))

    return text_table(("Metric", "Value"), [(name, written(v)) for name, v in metrics.items()])
