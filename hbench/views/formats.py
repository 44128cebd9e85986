"""Results for other programs to read."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from typing import Any

from hbench.metrics import SCORES
from hbench.records import COSTS, Board, Published
from hbench.views.plain import for_spreadsheet
from hbench.views.tables import ResultTable, latex, markdown

Records = Sequence[Mapping[str, Any]]

_FIRST_SCORES = SCORES.index("top5_accuracy") + 1
# Fields keep their places from one release to the next, so new ones go last.
BOARD_FIELDS = (
    *("rank", "id", "method", "params", "status", "source", *SCORES[:_FIRST_SCORES]),
    *("fit_seconds", "predict_seconds", "peak_mb", "model_bytes"),
    *("models", "seeds", "threads", "processor", "comparable_costs", "error"),
    *("dataset", "split", "classes", "fingerprint"),
    *("interval_low", "interval_high", "spread", "tied", "frontier", "test_runs", "created"),
    *("cost_caveats", *SCORES[_FIRST_SCORES:], "latency_ms"),
)


def as_json(value: Any) -> str:
    return json.dumps(value, indent=2) + "\n"


def as_csv(records: Records, fields: Sequence[str] = ()) -> str:
    def cell(value: Any) -> Any:
        if isinstance(value, dict | list):
            value = json.dumps(value)
        return for_spreadsheet(value) if isinstance(value, str) else value

    fields = fields or list(dict.fromkeys(key for record in records for key in record))
    table = [fields, *([record.get(name) for name in fields] for record in records)]
    output = io.StringIO()
    csv.writer(output, lineterminator="\n").writerows(map(cell, cells) for cells in table)
    return output.getvalue()


def as_document(name: str, tables: Sequence[ResultTable]) -> str:
    return "\n".join(map({"markdown": markdown, "latex": latex}[name], tables))


def board_records(board: Board) -> Records:
    """Every figure, unrounded."""
    return [
        row.as_dict()
        | {key: row.run.figure(key) for key in (*SCORES, *COSTS)}
        | dict(zip(("interval_low", "interval_high"), row.interval or (), strict=False))
        for row in board
    ]


def published_records(tables: Sequence[Published]) -> Records:
    return [{"table": t.title, **row, "source": t.source} for t in tables for row in t.rows]
