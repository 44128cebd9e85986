"""Reading a leaderboard."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any

from hbench.analysis.annotations import annotated
from hbench.analysis.rows import check_sort_key, list_runs, rank_runs
from hbench.api.board_reader import BoardReader
from hbench.api.sources import (
    DEFAULT_DATASET,
    DatasetName,
    as_table,
    check_classes,
    check_split,
    find_problem,
    listed,
)
from hbench.data.sources import path_name
from hbench.errors import UsageError, suggestion
from hbench.published import all_results, scores_for
from hbench.records import COSTS, Board, Published, Row, Run, main_metric
from hbench.store.database import Database
from hbench.store.location import Location
from hbench.store.queries import BoardSummary
from hbench.views.board import board_view
from hbench.views.plain import data_label
from hbench.views.terminal import printing

_SHORT_FINGERPRINT = 8
_CHANGED = "The data has changed since these runs, or they read it with other options."


@dataclass(frozen=True)
class Filter:
    """Methods by name or shell pattern, and budgets. A row without costs meets no budget."""

    methods: Sequence[str] = ()
    max_seconds: float | None = None
    max_memory: float | None = None

    def __post_init__(self) -> None:
        for option, limit in {"seconds": self.max_seconds, "memory": self.max_memory}.items():
            if limit is not None and not limit > 0:
                raise UsageError(f"--max-{option} must be above 0, not {limit:g}.")

    def __call__(self, run: Run) -> bool:
        budgets = (run.seconds, self.max_seconds), (run.figure("peak_mb"), self.max_memory)
        named = any(run.method == each or fnmatchcase(run.method, each) for each in self.methods)
        return (named or not self.methods) and all(
            limit is None or (cost is not None and cost <= limit) for cost, limit in budgets
        )


def board(
    dataset: DatasetName = DEFAULT_DATASET,
    *,
    split: str = "test",
    classes: int | None = None,
    sort: str | None = None,
    methods: str | Sequence[str] = (),
    max_seconds: float | None = None,
    max_memory: float | None = None,
    history: bool = False,
    fingerprint: str | None = None,
    reference: bool = True,
    db: Location = None,
) -> Board:
    """The ranked rows for a data set: a path as it is now, or a name as it was last run.

    `sort` is accuracy by default, or micro_f on sets of labels.
    `methods`, `max_seconds` (fit plus predict) and `max_memory` (MB) narrow the field. `history`
    lists every run instead. `fingerprint`, or the start of one, chooses another version of the
    data. `reference` adds the rows that ship with hbench for the same data.
    """
    check_sort_key(sort)
    reader, keep = BoardReader(db, reference), Filter(listed(methods), max_seconds, max_memory)
    blank = locate(reader, dataset, split, classes, fingerprint)
    return printing(filled(reader, blank, sort, keep, history), board_view)


def locate(
    reader: BoardReader,
    dataset: DatasetName,
    split: str = "test",
    classes: int | None = None,
    fingerprint: str | None = None,
) -> Board:
    """Which board is meant, without its rows."""
    check_split(split)
    check_classes(classes)
    boards, notes = reader.boards, []
    if fingerprint:
        name, split, classes, fingerprint, *_ = _by_fingerprint(boards, fingerprint, dataset)
    else:
        name, now = _identify(dataset, split, classes)
        named = (each.fingerprint for each in boards if each[:3] == (name, split, classes))
        fingerprint = now if now in {each.fingerprint for each in boards} else next(named, None)
        if now and fingerprint and now != fingerprint:
            notes.append(_CHANGED)
    stored = next((each for each in boards if each.fingerprint == fingerprint), None)
    published = scores_for(stored.standard, split) if stored and not classes else []
    notes += [
        f"{each.runs} other run{'s' * (each.runs > 1)} used different data under this name, so "
        f"cannot be ranked here: see --fingerprint {each.fingerprint[:_SHORT_FINGERPRINT]}."
        for each in reader.own_boards
        if each[:3] == (name, split, classes) and each.fingerprint != fingerprint
    ]
    if not stored:
        notes.insert(0, _nothing_here(reader.database, reader.own_boards, name))
    where, sets = (name, split, classes, fingerprint), bool(stored and stored.sets)
    return Board(*where, main_metric(sets), (), tuple(notes), tuple(published), sets=sets)


def locate_stored(reader: BoardReader, *where: Any) -> Board:
    """As `locate`, for a command that can do nothing without runs."""
    if not (found := locate(reader, *where)).fingerprint:
        raise UsageError(found.notes[0])
    return found


def filled(
    reader: BoardReader,
    blank: Board,
    sort: str | None = None,
    keep: Filter | None = None,
    history: bool = False,
) -> Board:
    sort = sort or blank.sort
    blank, keep = replace(blank, sort=sort, history=history), keep or Filter()
    if not blank.fingerprint:
        return blank
    runs, metric = reader.history(blank.fingerprint), blank.judged_by
    if history:
        rows = list_runs(runs, keep)
    else:
        rows = annotated(
            rank_runs(runs, sort, keep), metric, partial(reader.samples, metric=metric)
        )
    if blank.split == "test":
        counts = reader.test_runs(blank.fingerprint)
        rows = [
            replace(r, test_runs=counts[r.run.source == "reference", r.run.method]) for r in rows
        ]
    known = {run.method for run in runs}
    hints = "".join(suggestion(each, known) for each in keep.methods if each not in known)
    notes = blank.notes if rows else (f"No row passes these filters.{hints}", *blank.notes)
    notes += () if history else _lacking(sort, rows)
    return replace(blank, rows=tuple(reader.with_logs(rows)), notes=notes)


def checked_against_path(board: Board) -> Board:
    """With a note if its name is a path here, which now holds other data.

    A name that came in a bundle is never taken for a path.
    """
    if any(row.run.source == "local" for row in board):
        _, now = _identify(board.dataset, board.split, board.classes)
        if now not in (None, board.fingerprint):
            return replace(board, notes=(_CHANGED, *board.notes))
    return board


def published_results() -> list[Published]:
    """Every published result that hbench carries, with its source."""
    return all_results()


def _lacking(key: str, rows: Sequence[Row]) -> tuple[str, ...]:
    """A note on the scored rows that cannot be ranked by a metric or cost."""
    scored = [row for row in rows if row.run.status == "ok"]
    if not (count := sum(row.rank is None for row in scored)):
        return ()
    which = "no row has it" if count == len(scored) else f"{count} of {len(scored)} rows lack it"
    reason = "It is not defined for this data or those methods, or is newer than their runs."
    return (f"Not ranked by {key}: {which}. {reason * (key not in COSTS)}".strip(),)


def _identify(dataset: DatasetName, split: str, classes: int | None) -> tuple[str, str | None]:
    """The name that its runs have and, for data at hand, its present fingerprint."""
    source = as_table(dataset).source
    is_path = isinstance(source, str | os.PathLike)
    if is_path and not Path(source).expanduser().exists():
        return os.fspath(source), None
    try:
        problem = find_problem(dataset, split, classes)
    except UsageError:
        if not is_path:
            raise
        return path_name(Path(source).expanduser()), None  # It may need options to be read.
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
