"""Looking into one run, or into how two differ."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from hbench.analysis.annotations import interval_of
from hbench.analysis.breakdown import Breakdown
from hbench.analysis.choices import Choices
from hbench.analysis.comparison import Comparison, gaps, wins
from hbench.analysis.costs import Conditions
from hbench.api.board_reader import BoardReader
from hbench.api.naming import RunName, find_rows
from hbench.api.sources import DatasetName, find_problem
from hbench.data.cache import cached_problem
from hbench.data.problem import QUESTIONS_FILE, load_questions
from hbench.errors import UsageError
from hbench.records import Row, Run
from hbench.store.location import Location
from hbench.views.inspection import breakdown_view, comparison_view
from hbench.views.plain import data_label
from hbench.views.terminal import printing


def show(
    run: RunName,
    *,
    dataset: DatasetName = None,
    split: str | None = None,
    classes: int | None = None,
    reference: bool = True,
    db: Location = None,
) -> Breakdown:
    """All that is known of a run, or of a method's row, and where it goes wrong.

    Example documents are included if the data is in the cache, where naming `dataset` puts it.
    """
    reader = BoardReader(db, reference)
    [row], _ = find_rows(reader, [run], dataset, split, classes)
    texts = scored_texts(row.run, [] if dataset is None else [dataset])
    return printing(break_down(reader, row, texts), breakdown_view)


def compare(
    first: RunName,
    second: RunName,
    *,
    dataset: DatasetName = None,
    split: str | None = None,
    classes: int | None = None,
    reference: bool = True,
    db: Location = None,
) -> Comparison:
    """Each metric's difference with its interval and p-value, and where each side wins."""
    reader = BoardReader(db, reference)
    (one, other), _ = find_rows(reader, [first, second], dataset, split, classes)
    for row in (one, other):
        if row.run.status != "ok":
            raise UsageError(f"Run {row.run.id} failed. `hbench show {row.run.id}` gives its log.")
    if one.run.fingerprint != other.run.fingerprint:
        sides = (
            f"{data_label(run.dataset, run.classes)} ({run.split}, {run.fingerprint[:8]})"
            for run in (one.run, other.run)
        )
        raise UsageError(f"They were scored on different data: {' and '.join(sides)}.")
    usual = Conditions.of([other.run, one.run])
    one, other = (replace(r, cost_caveats=usual.caveats(r.run, r.runs)) for r in (one, other))
    differences = gaps((one, other), reader.all_samples(one), reader.all_samples(other))
    branches = wins(load_choices(reader, one), load_choices(reader, other))
    return printing(Comparison(one, other, differences, *branches), comparison_view)


def load_choices(reader: BoardReader, row: Row) -> Choices:
    return Choices.of(reader.benchmark(row.run.fingerprint), reader.predictions(row))


def break_down(reader: BoardReader, row: Row, texts: Sequence[str] | None) -> Breakdown:
    if row.run.status != "ok":
        return Breakdown(row, {}, [], [], [], [])
    given = load_choices(reader, row)
    intervals = {name: interval_of(name, each) for name, each in reader.all_samples(row).items()}
    parts = given.levels(), given.sizes(), given.branches(), given.confusions(texts)
    if not given.of_sets:
        return Breakdown(row, intervals, *parts)
    errors = given.missed(texts), given.added(texts)
    return Breakdown(row, intervals, *parts, *errors, given.labels_per_document())


def scored_texts(run: Run, datasets: Iterable[DatasetName]) -> list[str] | None:
    """From the cache, or else from whichever of `datasets` is still the run's data."""
    problem = cached_problem(run.dataset, run.fingerprint)
    for dataset in () if problem else datasets:
        with suppress(UsageError):
            found = find_problem(dataset, run.split, run.classes)
            problem = found if found.benchmark.fingerprint == run.fingerprint else problem
    texts = problem and load_questions(problem.folder / QUESTIONS_FILE).texts
    return [texts[row] for row in np.argsort(problem.shuffle)] if problem and texts else None
