"""Plots, and the report."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from hbench.analysis.growth import growths
from hbench.analysis.progress import best_over_time
from hbench.analysis.rows import check_sort_key, rank_runs
from hbench.api.board_reader import BoardReader
from hbench.api.boards import Filter, checked_against_path, filled, locate_stored
from hbench.api.inspection import break_down, load_choices, scored_texts
from hbench.api.overview import summarised, whole_boards
from hbench.api.sources import DEFAULT_DATASET, DatasetName, listed
from hbench.errors import UsageError
from hbench.metrics import SCORES
from hbench.output import checked_output, replacing, starts_with
from hbench.records import Board, Row, Run
from hbench.store.location import Location
from hbench.views import plots
from hbench.views.drawing import IMAGE_FORMATS, image, plot_view
from hbench.views.progress import Reporter
from hbench.views.terminal import printing

_NOTHING_TO_PLOT = {
    "sizes": "no scored run",
    "time": "no run whose costs are comparable. `hbench board` says why",
    "memory": "no run whose costs are comparable. `hbench board` says why",
    "scaling": "no method that was run at two sizes. `hbench scale` makes such runs",
    "progress": "no scored run",
}
_ROWS_IN_DETAIL = 5
_PAGE_SUFFIXES = (".html", ".htm", "")  # None, as in /dev/stdout.
_NO_EXAMPLES = "No examples: these runs' texts are not at hand. Give their data with --dataset."


def plot(
    kind: str,
    output: str | os.PathLike[str] | None = None,
    *,
    dataset: DatasetName = DEFAULT_DATASET,
    split: str = "test",
    classes: int | None = None,
    metric: str | None = None,
    methods: str | Sequence[str] = (),
    reference: bool = True,
    db: Location = None,
) -> plots.Plot:
    """`kind` is sizes, time, memory, scaling or progress. `output` is a .svg, .png or .pdf."""
    if kind not in _NOTHING_TO_PLOT:
        raise UsageError(f"There is no plot {kind!r}. Use: {', '.join(_NOTHING_TO_PLOT)}.")
    check_sort_key(metric, SCORES)
    if output and Path(output).suffix.lower() not in IMAGE_FORMATS:
        raise UsageError(f"A plot is saved as {', '.join(IMAGE_FORMATS)}. Rename {output}.")
    path = checked_output(output, "a plot", _is_image) if output else None
    reader, keep = BoardReader(db, reference), Filter(listed(methods))
    board = filled(reader, locate_stored(reader, dataset, split, classes), metric, keep)
    if not (drawn := _plot(kind, reader, board, keep)).series:
        lack = f"The board of {board.dataset} has {_NOTHING_TO_PLOT[kind]}."
        raise UsageError(" ".join([lack, *board.notes]))
    drawn = replace(drawn, notes=(*drawn.notes, *board.notes))
    if path:
        with replacing(path, "wb") as file:
            file.write(image(drawn, path.suffix.lower()))
    return printing(drawn, plot_view)


def report(
    output: str | os.PathLike[str] = "report.html",
    *,
    datasets: DatasetName = (),
    split: str = "test",
    sort: str | None = None,
    examples: bool = False,
    reference: bool = True,
    db: Location = None,
) -> Path:
    """One page that needs no network. It quotes documents only with `examples`."""
    from hbench.views.report import Section, report_page  # Only this needs Jinja.

    check_sort_key(sort, SCORES)
    if Path(output).suffix.lower() not in _PAGE_SUFFIXES:
        mend = "Name an .html file; for a PDF, print that from a browser."
        raise UsageError(f"The report is a web page, so it cannot be {output}. {mend}")
    path, reader = checked_output(output, "a web page", _is_page), BoardReader(db, reference)
    named, sections = listed(datasets), []
    for blank in whole_boards(reader, named, split):
        board = filled(reader, blank, sort)
        board = board if named else checked_against_path(board)
        leaders, texts = _leaders(board), None
        if examples and leaders and not (texts := _examples(leaders[0].run, named)):
            Reporter().warn(f"{board.dataset}: {_NO_EXAMPLES}")
            board = replace(board, notes=(*board.notes, _NO_EXAMPLES))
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


def _leaders(board: Board) -> list[Row]:
    return [row for row in board if row.rank][:_ROWS_IN_DETAIL]


def _examples(run: Run, datasets: list[DatasetName]) -> list[str] | None:
    """A name that came in a bundle is never taken for a path."""
    return scored_texts(run, datasets or [run.dataset] * (run.source != "imported"))


def _is_image(path: Path) -> bool:
    return starts_with(path, b"<svg", b"\x89PNG", b"%PDF")


def _is_page(path: Path) -> bool:
    return starts_with(path, b"<!doctype html")


def _plot(kind: str, reader: BoardReader, board: Board, keep: Filter) -> plots.Plot:
    assert board.fingerprint
    if kind == "sizes":
        bands = [(row, load_choices(reader, row).sizes()) for row in _leaders(board)]
        return plots.sizes_plot(bands)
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
