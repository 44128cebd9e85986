"""A board as a table that fits itself to the terminal, or as cells for a document."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.console import Console, ConsoleOptions, RenderableType
from rich.segment import Segment, Segments
from rich.style import Style
from rich.text import Text

from hbench.records import Board, Row
from hbench.views import columns as figures
from hbench.views.columns import Column, board_columns, board_notes, board_title, row_label
from hbench.views.plain import printable
from hbench.views.tables import ResultTable, published_table
from hbench.views.terminal import footnotes, heading, table_view

_NEW = "»"
_NARROWEST_METHOD, _ROOMY_METHOD = 8, 40
_BOLD, _DIM, _FRESH = Style(bold=True), Style(dim=True), Style(bold=True, color="green")


def board_tables(board: Board) -> list[ResultTable]:
    columns = board_columns(board)
    rows = [
        [_place(row), _label(board, row), *(column.cell(row) for column in columns), marks]
        for row in board
        for marks in [figures.row_marks(row).strip()]
    ]
    headings = ["Rank", "Method", *(column.heading for column in columns), "Marks"]
    table = ResultTable("", headings, rows, board_notes(board), texts=[1])
    return [table, *map(published_table, board.published)]


def board_view(board: Board, new: Collection[int | None] = ()) -> RenderableType:
    """Rows that hold a run in `new` are highlighted."""
    return _BoardTable(board, new)


@dataclass(frozen=True)
class _BoardTable:
    board: Board
    new: Collection[int | None]

    def __rich_console__(self, _: Console, options: ConsoleOptions) -> Iterator[RenderableType]:
        board = self.board
        yield heading(board_title(board))
        if scored := [row for row in board if row.run.status == "ok"]:
            # Laid out here because a rich Table takes longer than all the rest of a large board.
            yield Segments(self._lines(scored, options.max_width))
        for row in board:
            if row.run.status != "ok":
                head = f"{row_label(row)} failed (run {row.run.id}, {row.run.status})"
                yield Text.assemble(
                    (printable(head), "red"), f" in {printable(row.run.error or '')}"
                )
        yield from footnotes([*board_notes(board), *board.notes])
        for results in board.published:
            yield from ("", table_view(published_table(results)))

    def _lines(self, rows: list[Row], width: int) -> Iterator[Segment]:
        """A label that is too long for its column goes on under the row."""
        leads = _aligned(["#  ", *(self._lead(row) for row in rows)])
        labels = [printable(_label(self.board, row)) for row in rows]
        longest = max(map(cell_len, ["Method", *labels]))
        room = width - len(leads[0]) - 1
        cells, gap = self._fitting(rows, room, longest)
        named = max(1, min(longest, room - _width(cells, gap)))
        table = [gap + gap.join(line) for line in zip(*cells, strict=True)]

        yield Segment(" " * (len(leads[0]) + 1 + named) + table[0].rstrip() + "\n", _BOLD)
        yield Segment(f"{leads[0]} {set_cell_size('Method', named)}{table[1]}\n", _BOLD)
        yield Segment("─" * (len(leads[0]) + 1 + named + len(table[0])) + "\n")
        for lead, label, line in zip(leads[1:], labels, table[2:], strict=True):
            first, *rest = _folded(label, named, room - 1)
            style = _FRESH if _NEW in lead else None
            yield Segment(f"{lead} {set_cell_size(first, named)}{line}", style)
            yield Segment.line()
            for more in rest:
                yield from (Segment(" " * (len(lead) + 2) + more, style or _DIM), Segment.line())

    def _fitting(self, rows: list[Row], room: int, longest: int) -> tuple[list[list[str]], str]:
        """The columns that fit in `room` beside the methods' names, and the gap between them."""
        board, ids = self.board, [figures.RUN_ID]
        cells = {c.key: _cells(c, rows) for c in board_columns(board, figures.MOST_EXTRAS) + ids}
        layouts = [
            (board_columns(board, n) + ids, "  ") for n in range(figures.MOST_EXTRAS, -1, -1)
        ]
        fewest = [c for c in board_columns(board) if c != figures.LATENCY or c.key == board.sort]
        layouts += [(board_columns(board) + ids, " "), (fewest + ids, "  "), (fewest + ids, " ")]
        for columns, gap in layouts:
            chosen = [cells[column.key] for column in columns]
            if _width(chosen, gap) + min(longest, _ROOMY_METHOD) <= room:
                return chosen, gap
        # Figures are never cut short: on a narrow terminal, whole columns go.
        keys = [column.key for column in fewest + ids * board.history]
        needed = board.sort, board.judged_by, "id"
        spare = [key for key in keys if key not in needed]
        while (
            spare and _width([cells[k] for k in keys], " ") + min(longest, _NARROWEST_METHOD) > room
        ):
            keys.remove(spare.pop())
        return [cells[key] for key in keys], " "

    def _lead(self, row: Row) -> str:
        fresh = any(run.id in self.new for run in row.runs)
        return f"{_NEW * fresh}{row.rank or '-'}{figures.row_marks(row)}"


def _place(row: Row) -> str:
    return str(row.rank or "-") if row.run.status == "ok" else row.run.status


def _label(board: Board, row: Row) -> str:
    when = f" (seed {row.run.seed}, {row.run.created[:16].replace('T', ' ')})"
    return row_label(row) + when * board.history


def _cells(column: Column, rows: Sequence[Row]) -> list[str]:
    upper, _, lower = column.heading.rpartition(" ")
    return _aligned([upper, lower, *map(column.cell, rows)])


def _aligned(cells: list[str]) -> list[str]:
    width = max(map(len, cells))
    return [cell.rjust(width) for cell in cells]


def _width(cells: Sequence[list[str]], gap: str) -> int:
    return sum(len(gap) + len(column[0]) for column in cells)


def _folded(label: str, first: int, others: int) -> list[str]:
    """Lines of at most these widths, broken at a space where there is one."""
    lines: list[str] = []
    while label:
        room = max(2, others if lines else first)
        line = chop_cells(label, room)[0]
        if line != label and label[len(line)] != " ":
            cut = line.rfind(" (") if " (" in line and ")" not in line.rpartition("(")[2] else -1
            line = line[:cut] if cut > 0 else line.rpartition(" ")[0] or line
        lines.append(line)
        label = label[len(line) :].lstrip()
    return lines or [""]
