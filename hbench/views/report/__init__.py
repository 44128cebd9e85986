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

from hbench.analysis.branches import under_each_node
from hbench.analysis.breakdown import Answers, Breakdown
from hbench.analysis.summary import Summary
from hbench.records import Board, Row
from hbench.views import columns, inspection
from hbench.views.drawing import image
from hbench.views.overview import summary_sheets
from hbench.views.plain import printable
from hbench.views.plots import Plot
from hbench.views.sheets import published_sheet

_FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Chapter:
    board: Board
    plots: list[Plot]
    leader: Breakdown | None
    answers: list[tuple[Row, Answers]]
    """Of the rows that the tree shows."""


def report_page(chapters: Sequence[Chapter], summary: Summary) -> str:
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
        chapters=list(map(_chapter, chapters)),
        summary=summary_sheets(summary) if len(chapters) > 1 else [],
        columns=columns,
        style=(_FOLDER / "report.css").read_text(encoding="utf-8"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        version=version("hbench"),
        today=datetime.now(UTC).date(),
    )


def _chapter(chapter: Chapter) -> dict[str, Any]:
    board, leader = chapter.board, chapter.leader
    details = inspection.error_sheets(leader) if leader else []
    if leader and leader.confusions:
        details += [
            inspection.branches_sheet(leader.branches),
            inspection.confusions_sheet(leader.confusions),
        ]
    return {
        "board": board,
        "columns": columns.board_columns(board, extras=2),
        "published": list(map(published_sheet, board.published)),
        "plots": chapter.plots,
        "leader": leader,
        "details": [sheet for sheet in details if sheet.rows],
        "tree": _tree(chapter.answers) if chapter.answers else None,
    }


def _tree(answers: Sequence[tuple[Row, Answers]]) -> dict[str, Any]:
    """The nodes that have scored documents under them, as parallel lists."""
    tree, truth = answers[0][1].benchmark.taxonomy, answers[0][1].benchmark.truth
    documents = under_each_node(tree, truth)
    [nodes] = np.nonzero(documents)
    parents = tree.parents[nodes]
    shares = (
        under_each_node(tree, truth, each.right())[nodes] / documents[nodes] for _, each in answers
    )
    return {
        "names": [printable(tree.names[node]) for node in nodes],
        "parents": np.where(parents < 0, -1, np.searchsorted(nodes, parents)).tolist(),
        "documents": documents[nodes].astype(int).tolist(),
        "methods": [printable(columns.row_name(row)) for row, _ in answers],
        "accuracies": [np.round(each, 3).tolist() for each in shares],
    }


def _svg_address(plot: Plot) -> str:
    """As an image, an SVG can run nothing and cannot clash with another's ids."""
    return f"data:image/svg+xml;base64,{b64encode(image(plot, '.svg')).decode()}"
