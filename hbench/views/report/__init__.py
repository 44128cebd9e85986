"""The report: one page that holds its own styles, script and images."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from hbench.analysis.breakdown import Breakdown
from hbench.analysis.choices import Choices
from hbench.analysis.summary import Summary
from hbench.records import Board, Row
from hbench.views import columns, inspection
from hbench.views.drawing import image
from hbench.views.overview import summary_tables
from hbench.views.plain import printable
from hbench.views.plots import Plot
from hbench.views.tables import published_table

_FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Section:
    board: Board
    plots: list[Plot]
    leader: Breakdown | None
    choices: list[tuple[Row, Choices]]
    """Of the rows that the tree shows."""


def report_page(sections: Sequence[Section], summary: Summary) -> str:
    """Logs and error messages are left out, since they may quote documents."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"plain": printable, "svg": _svg_address}
    script = (_FOLDER / "report.js").read_text(encoding="utf-8")
    return environment.get_template("report.html").render(
        sections=list(map(_section, sections)),
        summary=summary_tables(summary) if len(sections) > 1 else [],
        columns=columns,
        style=(_FOLDER / "report.css").read_text(encoding="utf-8"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        version=version("hbench"),
        today=datetime.now(UTC).date(),
    )


def _section(section: Section) -> dict[str, Any]:
    board, leader = section.board, section.leader
    details = inspection.error_tables(leader) if leader else []
    if leader:
        details += [inspection.branches_table(leader), *inspection.mistake_tables(leader)]
    return {
        "board": board,
        "columns": columns.board_columns(board, extras=2),
        "published": list(map(published_table, board.published)),
        "plots": section.plots,
        "leader": leader,
        "details": [table for table in details if table.rows],
        "tree": _tree(section.choices) if section.choices else None,
    }


def _tree(choices: Sequence[tuple[Row, Choices]]) -> dict[str, Any]:
    """The nodes that have scored documents under them, as parallel lists.

    A node with several parents appears under each.
    """
    tree, (*_, documents) = choices[0][1].tree, choices[0][1].branch_counts
    [nodes] = np.nonzero(documents)
    parents = tree.parent_matrix[nodes][:, nodes].tolil().rows
    scores = (each.branch_scores()[0][nodes] for _, each in choices)
    return {
        "titles": [printable(tree.titles[node]) for node in nodes],
        "parents": [each or [tree.ROOT] for each in parents],
        "unit": inspection.unit(choices[0][1].of_sets),
        "documents": documents[nodes].astype(int).tolist(),
        "methods": [printable(columns.row_name(row)) for row, _ in choices],
        "scores": [np.round(each, 3).tolist() for each in scores],
    }


def _svg_address(plot: Plot) -> str:
    """As an image, an SVG can run nothing and cannot clash with another's ids."""
    return f"data:image/svg+xml;base64,{b64encode(image(plot, '.svg')).decode()}"
