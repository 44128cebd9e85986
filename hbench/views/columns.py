"""The figures on a board, and how each is written."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from hbench.records import Board, Row
from hbench.views.plain import data_label, method_label

ELSEWHERE, WAITED, TIED, FRONTIER = "*", "~", "≈", "†"
_CAVEATS = {
    "machine": f"{ELSEWHERE} Measured on another processor or thread count.",
    "reference": f"{ELSEWHERE} Reference costs were not measured beside yours.",
    "waited": f"{WAITED} Waited for a core that other programs held. Run it on a quieter machine.",
    "off_clock": "Off the clock: the method's own work in imports, saving or loading.",
}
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


def milliseconds(value: float) -> str:
    if value >= 999.5:
        return seconds(value / 1000)
    return f"{value:.{2 if value < 0.995 else 1 if value < 9.95 else 0}f}ms"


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
    figure: Callable[[Row], float | None] | None = None
    """For one that is not a metric or a cost."""

    def value(self, row: Row) -> float | None:
        return self.figure(row) if self.figure else row.run.figure(self.key)

    def cell(self, row: Row) -> str:
        value = self.value(row)
        if value is None:
            return "-"
        elsewhere = self.machine_dependent and row.measured_elsewhere
        waited = self.write in (seconds, milliseconds) and "waited" in row.cost_caveats
        return ELSEWHERE * elsewhere + WAITED * waited + self.write(value)


def _margin(row: Row) -> float | None:
    return (row.interval[1] - row.interval[0]) / 2 if row.interval else None


def _short(value: float) -> str:
    return f"{value:.3f}".removeprefix("0")


_F_SCORES = Column("macro_f", "Macro F"), Column("h_f", "hF")
_SCORES = (
    Column("accuracy", "Acc."),
    *_F_SCORES,
    Column("tree_error", "Tree error", "{:.2f}".format),
)
_SCORES_FOR_SETS = Column("micro_f", "Micro F"), *_F_SCORES, Column("p_at_1", "P@1")
_COSTS = (
    Column("fit_seconds", "Fit", seconds, machine_dependent=True),
    Column("predict_seconds", "Predict", seconds, machine_dependent=True),
    Column("peak_mb", "Peak mem.", megabytes, machine_dependent=True),
    Column("model_bytes", "Model size", size),
)
LATENCY = Column("latency_ms", "Latency", milliseconds, machine_dependent=True)
_EXTRA = (
    Column("top5_accuracy", "Top 5"),
    Column("lca_f", "LCA F"),
    Column("macro_precision", "Macro P"),
    Column("macro_recall", "Macro R"),
    Column("weighted_f1", "Weighted F1"),
)
_EXTRA_FOR_SETS = (
    Column("h_macro_f1", "hMacro F1"),
    Column("ndcg_at_5", "nDCG @5"),
    Column("micro_precision", "Micro P"),
    Column("micro_recall", "Micro R"),
    Column("example_f", "Example F"),
)
MOST_EXTRAS = max(len(_EXTRA), len(_EXTRA_FOR_SETS))
_OTHERS = (Column("p_at_3", "P@3"), Column("p_at_5", "P@5"), Column("recall_at_5", "R@5"))
_INTERVAL = Column("interval", "95%", lambda half: f"±{_short(half)}", figure=_margin)
_SPREAD = Column("spread", "Seed sd", _short, figure=lambda row: row.spread)
_TEST_RUNS = Column("test_runs", "Test runs", "{:.0f}".format, figure=lambda row: row.test_runs)
RUN_ID = Column("id", "Run", "{:.0f}".format, figure=lambda row: row.run.id)


def column_for(key: str) -> Column:
    groups = _SCORES, _SCORES_FOR_SETS, _COSTS, _EXTRA, _EXTRA_FOR_SETS, _OTHERS, [LATENCY]
    known = {column.key: column for group in groups for column in group}
    return known.get(key, Column(key, key.replace("_", " ")))


def board_columns(board: Board, extras: int = 0) -> list[Column]:
    """The main figures, the one that the board is judged by, and as many more as `extras`."""
    main, more = (_SCORES_FOR_SETS, _EXTRA_FOR_SETS) if board.sets else (_SCORES, _EXTRA)
    scores, judged = [*main, *more[:extras]], column_for(board.judged_by)
    if known := {metric for row in board for metric in row.run.metrics}:
        scores = [column for column in scores if column.key in known]  # A graph lacks some.
    scores += [judged] * (judged not in scores)
    if not board.history:
        spread = [_SPREAD] * any(row.spread is not None for row in board)
        after = scores.index(judged) + 1
        scores[after:after] = [_INTERVAL, *spread]
    costs = [*_COSTS, *[LATENCY] * any(LATENCY.value(row) is not None for row in board)]
    return [*scores, *costs, *[_TEST_RUNS] * (board.split == "test" and not board.history)]


def row_marks(row: Row) -> str:
    return (TIED if row.tied else " ") + (FRONTIER if row.frontier else " ")


def row_name(row: Row) -> str:
    """The method, its parameters and where the run came from."""
    return method_label(row.run.method, row.run.params) + source_mark(row.run.source)


def row_label(row: Row) -> str:
    seeds = f" ({len(row.runs)} seeds)" if len(row.runs) > 1 else ""
    label = method_label(row.run.method, row.run.params) + seeds + source_mark(row.run.source)
    if "off_clock" in row.cost_caveats:
        label += f" (+{seconds(row.run.own_off_clock_seconds)} off the clock)"
    return label


def source_mark(source: str) -> str:
    return f" {_SOURCES[source][0]}" if source in _SOURCES else ""


def board_title(board: Board) -> str:
    title = f"{data_label(board.dataset, board.classes)}, {board.split} split"
    return title + ", every run" * board.history


def board_notes(board: Board) -> list[str]:
    """Where the costs were measured, and what the marks mean."""
    notes = []
    if board.sets:
        notes.append("Micro F and Macro F count the labels alone; hF adds their ancestors.")
    if any(row.tied for row in board):
        notes.append(f"{TIED} A paired test of {board.judged_by} cannot tell it from the best.")
    if any(row.frontier for row in board):
        rivals = "row" if all(row.comparable_costs for row in board) else "row with unmarked costs"
        merits = f"{board.judged_by}, time and memory"
        notes.append(f"{FRONTIER} No other {rivals} is as good in {merits}.")
    alike = [row.run for row in board if row.run.predict and not row.measured_elsewhere]
    notes += [
        f"Costs: {run.processor}, {run.threads} thread{'s' * (run.threads != 1)}."
        for run in alike[:1]
    ]
    notes += caveat_notes(board)
    sources = {row.run.source for row in board}
    return notes + [" ".join(note) for source, note in _SOURCES.items() if source in sources]


def caveat_notes(rows: Iterable[Row]) -> list[str]:
    found = {name for row in rows if row.run.predict for name in row.cost_caveats}
    return [note for name, note in _CAVEATS.items() if name in found]
