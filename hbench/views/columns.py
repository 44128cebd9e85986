"""The figures on a board, and how each is written."""

from collections.abc import Callable
from dataclasses import dataclass

from hbench.records import Board, Row
from hbench.views.plain import method_label

OTHER_MACHINE = "*"
_SOURCES = {
    "imported": ("(imp)", "Imported: scored here, with self-reported costs."),
    "reference": ("(ref)", "Reference: ships with hbench; --no-reference hides it."),
}


def seconds(value: float) -> str:
    if value < 0.005:
        return "<.01s"
    if value < 100:
        return f"{value:.{2 if value < 10 else 1}f}s"
    return f"{value / 60:.1f}m" if value < 6000 else f"{value / 3600:.1f}h"


def size(count: float) -> str:
    for unit in "BKM":
        if count < 999.5:
            return f"{count:.{1 if count < 9.95 and unit != 'B' else 0}f}{unit}"
        count /= 1024
    return f"{count:.1f}G"


def megabytes(count: float) -> str:
    return size(count * 2**20)


@dataclass(frozen=True)
class Column:
    key: str
    heading: str
    write: Callable[[float], str] = "{:.3f}".format
    machine_dependent: bool = False

    def cell(self, row: Row) -> str:
        value = row.run.figure(self.key)
        if value is None:
            return "-"
        marked = self.machine_dependent and not row.comparable_costs
        return (OTHER_MACHINE if marked else "") + self.write(value)


_MAIN = (
    Column("accuracy", "Acc."),
    Column("macro_f", "Macro F"),
    Column("h_f", "hF"),
    Column("tree_error", "Tree error", "{:.2f}".format),
    Column("fit_seconds", "Fit", seconds, machine_dependent=True),
    Column("predict_seconds", "Predict", seconds, machine_dependent=True),
    Column("peak_mb", "Peak memory", megabytes, machine_dependent=True),
    Column("model_bytes", "Model size", size),
)
_SCORES_IN_MAIN = 4
EXTRA = (
    Column("top5_accuracy", "Top 5"),
    Column("lca_f", "LCA F"),
    Column("macro_precision", "Macro P"),
    Column("macro_recall", "Macro R"),
    Column("weighted_f1", "Weighted F1"),
)


def board_columns(board: Board, extras: int = 0) -> list[Column]:
    """The main figures, the one that the board is sorted by, and the first `extras` of EXTRA."""
    added = list(EXTRA[:extras])
    if board.sort not in {column.key for column in (*_MAIN, *added)}:
        known = {column.key: column for column in EXTRA}
        added.append(known.get(board.sort, Column(board.sort, board.sort.replace("_", " "))))
    return [*_MAIN[:_SCORES_IN_MAIN], *added, *_MAIN[_SCORES_IN_MAIN:]]


def row_label(row: Row) -> str:
    seeds = f" ({len(row.runs)} seeds)" if len(row.runs) > 1 else ""
    source = f" {_SOURCES[row.run.source][0]}" if row.run.source in _SOURCES else ""
    return method_label(row.run.method, row.run.params) + seeds + source


def board_notes(board: Board) -> list[str]:
    """Where the costs were measured, and what the marks mean."""
    alike = [row.run for row in board if row.run.predict and row.comparable_costs]
    notes = [
        f"Costs: {run.processor}, {run.threads} thread{'s' * (run.threads != 1)}."
        for run in alike[:1]
    ]
    if any(row.run.predict and not row.comparable_costs for row in board):
        notes.append(f"{OTHER_MACHINE} Measured on another processor or thread count.")
    sources = {row.run.source for row in board}
    return notes + [" ".join(note) for source, note in _SOURCES.items() if source in sources]
