"""A board as JSON, CSV, Markdown or LaTeX."""

import csv
import io
import json
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

from hbench.metrics import SCORES
from hbench.records import COSTS, Board, Published
from hbench.views.columns import board_columns, board_notes, row_label
from hbench.views.plain import for_latex, for_markdown, for_spreadsheet

Cells = list[list[Any]]


def as_json(board: Board) -> str:
    return json.dumps([row.as_dict() for row in board], indent=2) + "\n"


def as_csv(board: Board) -> str:
    """Every figure, unrounded."""
    names = [
        "rank",
        "id",
        "method",
        "params",
        "status",
        "source",
        *SCORES,
        *COSTS,
        "models",
        "seeds",
    ]
    names += ["threads", "processor", "comparable_costs", "error"]
    names += ["dataset", "split", "classes", "fingerprint"]
    rows = (
        row.as_dict() | {key: row.run.figure(key) for key in (*SCORES, *COSTS)} for row in board
    )
    return _csv([names, *([fields[name] for name in names] for fields in rows)])


def as_markdown(board: Board) -> str:
    return "\n".join(
        [_markdown(_cells(board), board_notes(board)), *_published(board.published, _markdown)]
    )


def as_latex(board: Board) -> str:
    return "\n".join(
        [_latex(_cells(board), board_notes(board)), *_published(board.published, _latex)]
    )


def published_as(name: str, tables: Sequence[Published]) -> str:
    if name == "json":
        return json.dumps([asdict(table) for table in tables], indent=2) + "\n"
    if name == "csv":
        rows = [{"table": t.title, **row, "source": t.source} for t in tables for row in t.rows]
        columns = list(dict.fromkeys(key for row in rows for key in row))
        return _csv([columns, *([row.get(key) for key in columns] for row in rows)])
    return "\n".join(_published(tables, _markdown if name == "markdown" else _latex))


def _published(tables: Sequence[Published], write: Callable[[Cells, list[str]], str]) -> list[str]:
    return [
        write(
            [list(table.rows[0]), *(list(row.values()) for row in table.rows)],
            [f"Published: {table.title}. {table.source} {table.caveat}"],
        )
        for table in tables
    ]


def _csv(table: Cells) -> str:
    def cell(value: Any) -> Any:
        if isinstance(value, dict | list):
            value = json.dumps(value)
        return for_spreadsheet(value) if isinstance(value, str) else value

    output = io.StringIO()
    csv.writer(output, lineterminator="\n").writerows(map(cell, cells) for cells in table)
    return output.getvalue()


def _markdown(table: Cells, notes: list[str]) -> str:
    heading, *rows = [list(map(for_markdown, cells)) for cells in table]
    rule = ["--:", ":--", *["--:"] * (len(heading) - 2)]
    lines = [f"| {' | '.join(cells)} |" for cells in (heading, rule, *rows)]
    lines += [f"\n{for_markdown(note)}" for note in notes]
    return "\n".join(lines) + "\n"


def _latex(table: Cells, notes: list[str]) -> str:
    heading, *rows = [list(map(for_latex, cells)) for cells in table]
    lines = [
        rf"\begin{{tabular}}{{rl{'r' * (len(heading) - 2)}}}",
        r"\hline",
        " & ".join(heading) + r" \\",
        r"\hline",
        *(" & ".join(cells) + r" \\" for cells in rows),
        r"\hline",
        r"\end{tabular}",
        *(f"% {for_latex(note)}" for note in notes),
    ]
    return "\n".join(lines) + "\n"


def _cells(board: Board) -> Cells:
    columns = board_columns(board)
    table = [["Rank", "Method", *(column.heading for column in columns)]]
    for row in board:
        rank = str(row.rank or "-") if row.run.status == "ok" else row.run.status
        table.append([rank, row_label(row), *(column.cell(row) for column in columns)])
    return table


WRITERS = {"json": as_json, "csv": as_csv, "markdown": as_markdown, "latex": as_latex}
