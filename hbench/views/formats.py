"""A board as JSON, CSV, Markdown or LaTeX."""

import csv
import io
import json
from collections.abc import Callable
from typing import Any

from hbench.metrics import SCORES
from hbench.records import COSTS, Board
from hbench.views.columns import board_columns, machine_note, row_label
from hbench.views.plain import for_latex, for_markdown, for_spreadsheet


def as_json(board: Board) -> str:
    return json.dumps([row.as_dict() for row in board], indent=2) + "\n"


def as_csv(board: Board) -> str:
    """Every figure, unrounded."""
    names = ["rank", "id", "method", "params", "status", *SCORES, *COSTS, "models", "seeds"]
    names += [
        "threads",
        "processor",
        "comparable_costs",
        "dataset",
        "split",
        "fingerprint",
        "error",
    ]

    def cell(value: Any) -> Any:
        if isinstance(value, dict | list):
            value = json.dumps(value)
        return for_spreadsheet(value) if isinstance(value, str) else value

    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(names)
    for row in board:
        fields = row.as_dict() | {key: row.run.figure(key) for key in (*SCORES, *COSTS)}
        writer.writerow(cell(fields[name]) for name in names)
    return output.getvalue()


def as_markdown(board: Board) -> str:
    heading, *rows = _cells(board, for_markdown)
    rule = ["--:", ":--", *["--:"] * (len(heading) - 2)]
    lines = [f"| {' | '.join(cells)} |" for cells in (heading, rule, *rows)]
    lines += [f"\n{for_markdown(note)}" for note in machine_note(board)]
    return "\n".join(lines) + "\n"


def as_latex(board: Board) -> str:
    heading, *rows = _cells(board, for_latex)
    lines = [
        rf"\begin{{tabular}}{{rl{'r' * (len(heading) - 2)}}}",
        r"\hline",
        " & ".join(heading) + r" \\",
        r"\hline",
        *(" & ".join(cells) + r" \\" for cells in rows),
        r"\hline",
        r"\end{tabular}",
        *(f"% {for_latex(note)}" for note in machine_note(board)),
    ]
    return "\n".join(lines) + "\n"


def _cells(board: Board, escape: Callable[[str], str]) -> list[list[str]]:
    columns = board_columns(board)
    table = [["Rank", "Method", *(column.heading for column in columns)]]
    for row in board:
        rank = str(row.rank or "-") if row.run.status == "ok" else row.run.status
        table.append([rank, row_label(row), *(column.cell(row) for column in columns)])
    return [[escape(cell) for cell in cells] for cells in table]


WRITERS = {"json": as_json, "csv": as_csv, "markdown": as_markdown, "latex": as_latex}
