"""Reading a leaderboard."""

import os
from pathlib import Path

from rich.console import Console

from hbench.analysis.ranking import check_sort_key, rank_runs, with_reference
from hbench.api.sources import (
    DEFAULT_DATASET,
    DatasetName,
    check_classes,
    check_split,
    find_problem,
)
from hbench.data.sources import path_name
from hbench.errors import UsageError, suggestion
from hbench.published import all_results, scores_for
from hbench.records import Board, Published
from hbench.store.database import Database, Location
from hbench.store.queries import BoardSummary, list_boards, load_runs
from hbench.store.reference import reference_board
from hbench.views.plain import data_label
from hbench.views.terminal import BoardTable

_SHORT_FINGERPRINT = 8


class PrintableBoard(Board):
    """Shows as its table in a notebook or at the prompt."""

    def __repr__(self) -> str:
        console = Console(color_system=None, force_jupyter=False)
        with console.capture() as capture:
            console.print(BoardTable(self))
        return capture.get().rstrip()


def board(
    dataset: DatasetName = DEFAULT_DATASET,
    *,
    split: str = "test",
    classes: int | None = None,
    sort: str = "accuracy",
    fingerprint: str | None = None,
    reference: bool = True,
    db: Location = None,
) -> Board:
    """The ranked rows for a data set: a path as it is now, or a name as it was last run.

    `fingerprint`, or the start of one, chooses another version of the data. `reference` adds the
    rows that ship with hbench for the same data.
    """
    check_split(split)
    check_classes(classes)
    check_sort_key(sort)
    database = Database(db)
    own = list_boards(database)
    boards = own + (list_boards(reference_board()) if reference else [])
    notes = []
    if fingerprint:
        name, split, classes, fingerprint, *_ = _by_fingerprint(boards, fingerprint, dataset)
    else:
        name, now = _identify(dataset, split, classes)
        named = (each.fingerprint for each in boards if each[:3] == (name, split, classes))
        fingerprint = now if now in {each.fingerprint for each in boards} else next(named, None)
        if now and fingerprint and now != fingerprint:
            notes.append(
                "The data has changed since these runs, or they read it with other options."
            )

    stored = next((each for each in boards if each.fingerprint == fingerprint), None)
    history = load_runs(database, stored.fingerprint) if stored else []
    if stored and reference:
        history = with_reference(history, load_runs(reference_board(), stored.fingerprint))
    rows = rank_runs(history, sort)
    published = scores_for(stored.standard, split) if stored and not classes else []
    notes += [
        f"{each.runs} other run{'s' * (each.runs > 1)} used different data under this name, so "
        f"cannot be ranked here: see --fingerprint {each.fingerprint[:_SHORT_FINGERPRINT]}."
        for each in own
        if each[:3] == (name, split, classes) and each.fingerprint != fingerprint
    ]
    if not rows:
        notes.insert(0, _nothing_here(database, own, name))
    return PrintableBoard(
        name, split, classes, fingerprint, sort, tuple(rows), tuple(notes), tuple(published)
    )


def published_results() -> list[Published]:
    """Every published result that hbench carries, with its source."""
    return all_results()


def _identify(dataset: DatasetName, split: str, classes: int | None) -> tuple[str, str | None]:
    """The name that its runs have and, for data at hand, its present fingerprint."""
    is_path = isinstance(dataset, str | os.PathLike)
    if is_path and not Path(dataset).expanduser().exists():
        return os.fspath(dataset), None
    try:
        problem = find_problem(dataset, split, classes)
    except UsageError:
        if not is_path:
            raise
        return path_name(Path(dataset).expanduser()), None  # It may need options to be read.
    return problem.name, problem.benchmark.fingerprint


def _by_fingerprint(boards: list[BoardSummary], start: str, name: DatasetName) -> BoardSummary:
    matches = [each for each in boards if each.fingerprint.startswith(start)]
    if len({each.fingerprint for each in matches}) != 1:
        problem = "Several fingerprints start" if matches else "No stored fingerprint starts"
        raise UsageError(f"{problem} with {start!r}. The notes under a board list them.")
    return next((each for each in matches if each.dataset == name), matches[0])


def _nothing_here(database: Database, boards: list[BoardSummary], name: str) -> str:
    others = dict.fromkeys(f"{data_label(b.dataset, b.classes)} ({b.split})" for b in boards)
    if not others:
        return f"{database.name} has no runs on this data. `hbench submit svm` makes one."
    hint = suggestion(name, {each.dataset for each in boards} - {name})
    return f"{database.name} has no runs on this data.{hint} It has {', '.join(others)}."
