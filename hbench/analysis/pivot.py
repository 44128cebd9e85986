"""A grid as a table: one parameter across, and the methods with their other parameters down."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from hbench.analysis.rows import row_key
from hbench.errors import UsageError, suggestion
from hbench.records import Board, Row

DEFAULT = "default"


@dataclass(frozen=True)
class Line:
    method: str
    params: dict[str, Any]
    """Those that set it apart from the other lines."""
    source: str
    cells: dict[str, Row]
    """By the column's heading."""


@dataclass(frozen=True)
class Pivot:
    board: Board
    parameter: str
    metrics: tuple[str, ...]
    shared: dict[str, Any]
    """The parameters that all the lines have in common."""
    columns: list[str]
    lines: list[Line]

    def as_records(self) -> list[dict[str, Any]]:
        return [
            {"method": line.method, "params": self.shared | line.params, "source": line.source}
            | {"column": column, "models": row.run.models}
            | {metric: row.run.figure(metric) for metric in self.metrics}
            for line in self.lines
            for column, row in line.cells.items()
        ]


def pivoted(board: Board, parameter: str, metrics: Sequence[str]) -> Pivot:
    """Lines and columns come in the order in which they were run."""
    lines: dict[Any, Line] = {}
    rows = sorted((row for row in board if row.run.status == "ok"), key=lambda r: r.run.id or 0)
    for row in rows:
        others = dict(row.run.params)
        value = others.pop(parameter, DEFAULT)
        line = Line(row.run.method, others, row.run.source, {})
        cells = lines.setdefault(row_key(replace(row.run, params=others)), line).cells
        cells[value if isinstance(value, str) else json.dumps(value)] = row
    kept = [line for line in lines.values() if line.cells.keys() - {DEFAULT}]
    if not kept:
        known = sorted({name for row in rows for name in row.run.params})
        raise UsageError(
            f"No run on the {board.split} split of {board.dataset} sets {parameter!r}."
            f"{suggestion(parameter, known)} A --grid runs on validation unless --split says test."
        )
    shared = {
        name: value
        for name, value in kept[0].params.items()
        if all((name, value) in line.params.items() for line in kept)
    }
    own = [replace(e, params={k: v for k, v in e.params.items() if k not in shared}) for e in kept]
    columns = list(dict.fromkeys(column for line in kept for column in line.cells))
    return Pivot(board, parameter, tuple(metrics), shared, columns, own)
