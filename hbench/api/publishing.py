"""Plots, and the report."""

import os
from collections.abc import Sequence
from pathlib import Path

from hbench.analysis.growth import growths
from hbench.analysis.progress import best_over_time
from hbench.analysis.rows import check_sort_key, rank_runs
from hbench.api.board_reader import BoardReader
from hbench.api.boards import Filter, filled, locate_stored
from hbench.api.inspection import break_down, load_choices, scored_texts
from hbench.api.overview import summarised, whole_boards
from hbench.api.sources import DEFAULT_DATASET, DatasetName, listed
from hbench.errors import UsageError
from hbench.metrics import SCORES
from hbench.output import checked_output, replacing, starts_with
from hbench.records import Board
from hbench.store.location import Location
from hbench.views import plots
from hbench.views.drawing import IMAGE_FORMATS, image, plot_view
from hbench.views.terminal import printing

_NOTHING_TO_PLOT = {
    "sizes": "no scored run",
    "time": "no run whose costs are comparable. `hbench board` says why",
    "memory": "no run whose costs are comparable. `hbench board` says why",
    "scaling": "no method that was run at two sizes. `hbench scale` makes such runs",
    "progress": "no scored run",
}
_ROWS_IN_DETAIL = 5


def plot(
    kind: str,
    output: str | os.PathLike[str] | None = None,
    *,
    dataset: DatasetName = DEFAULT_DATASET,
    split: str = "test",
    classes: int | None = None,
    metric: str = "accuracy",
    methods: str | Sequence[str] = (),
    reference: bool = True,
    db: Location = None,
) -> plots.Plot:
    """`kind` is sizes, time, memory, scaling or progress. `output` is a .svg, .png or .pdf."""
    if kind not in _NOTHING_TO_PLOT:
        raise UsageError(f"There is no plot {kind!r}. Use: {', '.join(_NOTHING_TO_PLOT)}.")
    check_sort_key(metric, SCORES)
    path = checked_output(output, "a plot", _is_image) if output else None
    if path and path.suffix.lower() not in IMAGE_FORMATS:
        raise UsageError(f"A plot is saved as {', '.join(IMAGE_FORMATS)}. Rename {path}.")
    reader, keep = BoardReader(db, reference), Filter(listed(methods))
    board = filled(reader, locate_stored(reader, dataset, split, classes), metric, keep)
    if not (drawn := _plot(kind, reader, board, keep)).series:
        raise UsageError(f"The board of {board.dataset} has {_NOTHING_TO_PLOT[kind]}.")
    if path:
        with replacing(path, "wb") as file:
            file.write(image(drawn, path.suffix.lower()))
    return printing(drawn, plot_view)


def report(
    output: str | os.PathLike[str] = "report.html",
    *,
    datasets: DatasetName = (),
    split: str = "test",
    sort: str = "accuracy",
    examples: bool = False,
    reference: bool = True,
    db: Location = None,
) -> Path:
    """One page that needs no network. It quotes documents only with `examples`."""
    from hbench.views.report import Section, report_page  # Only this needs Jinja.

    check_sort_key(sort, SCORES)
    path, reader = checked_output(output, "a web page", _is_page), BoardReader(db, reference)
    sections = []
    for blank in whole_boards(reader, datasets, split):
        board = filled(reader, blank, sort)
        leaders = [row for row in board if row.rank][:_ROWS_IN_DETAIL]
        texts = scored_texts(leaders[0].run) if examples and leaders else None
        drawn = (_plot(kind, reader, board, Filter()) for kind in _NOTHING_TO_PLOT)
        sections.append(
            Section(
                board=board,
                plots=[each for each in drawn if each.series],
                leader=break_down(reader, leaders[0], texts) if leaders else None,
                choices=[(row, load_choices(reader, row)) for row in leaders],
            )
        )
    page = report_page(sections, summarised([each.board for each in sections], sort))
    with replacing(path, "wb") as file:
        file.write(page.encode())
    return path


def _is_image(path: Path) -> bool:
    return starts_with(path, b"<svg", b"\x89PNG", b"%PDF")


def _is_page(path: Path) -> bool:
    return starts_with(path, b"<!doctype html")


def _plot(kind: str, reader: BoardReader, board: Board, keep: Filter) -> plots.Plot:
    assert board.fingerprint
    if kind == "sizes":
        leaders = [row for row in board if row.rank][:_ROWS_IN_DETAIL]
        return plots.sizes_plot([(row, load_choices(reader, row).sizes()) for row in leaders])
    if kind == "progress":
        history = [run for run in reader.history(board.fingerprint) if keep(run)]
        return plots.progress_plot(best_over_time(history, board.judged_by), board.judged_by)
    if kind == "scaling":
        stored = [each for each in reader.boards if each[:2] == (board.dataset, board.split)]
        latest = {each.classes: each.fingerprint for each in reversed(stored)}
        rows = (rank_runs(reader.history(each), "accuracy", keep) for each in latest.values())
        runs = [
            row.run
            for each in rows
            for row in each
            if row.run.seconds and not row.measured_elsewhere
        ]
        sizes = reader.benchmark(latest.get(None, board.fingerprint)).training_sizes
        return plots.scaling_plot(growths(runs, int((sizes > 0).sum())))
    return plots.cost_plot(board, kind)
