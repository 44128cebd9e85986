"""The summary across data sets, and a pivoted grid."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from rich.console import Console, ConsoleOptions, RenderableType

from hbench.analysis.pivot import Pivot
from hbench.analysis.summary import Summary
from hbench.records import COSTS, Row
from hbench.views.columns import TIED, board_title, caveat_notes, column_for, row_name, source_mark
from hbench.views.plain import method_label
from hbench.views.tables import ResultTable, published_table
from hbench.views.terminal import spaced, table_view

_COLUMN_WIDTH = 20


def summary_tables(summary: Summary) -> list[ResultTable]:
    boards, write = summary.boards, column_for(summary.metric).write

    def score(row: Row | None) -> str:
        return f"{TIED * bool(row.tied)}{write(row.run.metrics[summary.metric])}" if row else "-"

    ranks = [
        [
            row_name(each.any_row),
            f"{each.mean_rank:.2f}" if each.mean_rank else "-",
            *map(score, each.rows),
        ]
        for each in summary.methods
    ]
    notes = [f"{TIED} A paired test cannot tell it from the best on that data set."]
    if summary.metric == "micro_f" and not all(board.sets for board in boards):
        notes.append("With one label for each document, micro_f is accuracy.")
    if not all(each.mean_rank for each in summary.methods):
        notes.append("Only methods that ran on every data set are ranked, among themselves.")
    if mixed := [each.any_row.run.method for each in summary.methods if not each.same_code]:
        notes.append(f"Not the same code on every data set: {', '.join(dict.fromkeys(mixed))}.")
    notes += [f"{board.dataset}: {note}" for board in boards for note in board.notes]
    names = [board.dataset for board in boards]
    cells = {
        (b.metric, b.dataset): f"{column_for(b.metric).write(b.score)} {row_name(b.row)}"
        for b in summary.best
    }
    best = [
        [metric, *(cells.get((metric, name), "-") for name in names)]
        for metric in dict.fromkeys(metric for metric, _ in cells)
    ]
    title = f"Mean rank by {summary.metric}, on {boards[0].split} splits"
    return [
        ResultTable(title, ["Method", "Mean rank", *names], ranks, notes),
        ResultTable(
            "The best result for each metric", ["Metric", *names], best, texts=range(len(names) + 1)
        ),
    ]


def summary_view(summary: Summary) -> RenderableType:
    ranks, best = summary_tables(summary)
    return spaced(
        [_Panels(ranks, fixed=2, width=_COLUMN_WIDTH // 2), _Panels(best, 1, _COLUMN_WIDTH)]
    )


def pivot_tables(pivot: Pivot) -> list[ResultTable]:
    columns = list(map(column_for, pivot.metrics))
    rows = []
    for line in pivot.lines:
        counts = dict.fromkeys(f"{row.run.models or 0:,}" for row in line.cells.values())
        found = (line.cells.get(heading) for heading in pivot.columns)
        cells = [" / ".join(each.cell(row) for each in columns) if row else "-" for row in found]
        label = method_label(line.method, line.params) + source_mark(line.source)
        rows.append([label, " or ".join(counts), *cells])
    notes = [f"Across: {pivot.parameter}. Each cell is {' / '.join(pivot.metrics)}."]
    notes += [method_label("All with", pivot.shared) + "."] * bool(pivot.shared)
    if set(pivot.metrics) & set(COSTS):
        notes += caveat_notes(row for line in pivot.lines for row in line.cells.values())
    notes += pivot.board.notes
    table = ResultTable(board_title(pivot.board), ["Method", "Models", *pivot.columns], rows, notes)
    return [table, *map(published_table, pivot.board.published)]


def pivot_view(pivot: Pivot) -> RenderableType:
    own, *published = pivot_tables(pivot)
    return spaced([_Panels(own, 2, 8 * len(pivot.metrics)), *map(table_view, published)])


@dataclass(frozen=True)
class _Panels:
    """A table that is too wide comes in several parts, each with its `fixed` first columns."""

    table: ResultTable
    fixed: int
    width: int

    def __rich_console__(self, _: Console, options: ConsoleOptions) -> Iterator[RenderableType]:
        table, count = self.table, max(1, (options.max_width - _COLUMN_WIDTH) // self.width)
        for start in range(self.fixed, len(table.headings), count):
            kept = [*range(self.fixed), *range(start, min(start + count, len(table.headings)))]
            headings, *rows = ([cells[n] for n in kept] for cells in (table.headings, *table.rows))
            title = table.title if start == self.fixed else " "
            notes = table.notes if start + count >= len(table.headings) else ()
            yield table_view(replace(table, title=title, headings=headings, rows=rows, notes=notes))
