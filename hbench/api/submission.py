"""Running methods and storing the results."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from hbench.api.planning import grid_points, run_limits, seed_range, trials_of
from hbench.api.sources import (
    DEFAULT_DATASET,
    DatasetName,
    bare_names,
    check_classes,
    check_split,
    find_source,
    listed,
)
from hbench.data.cache import load_problem
from hbench.data.problem import Problem
from hbench.data.sources import Source
from hbench.errors import UsageError
from hbench.records import Run
from hbench.runs.catalog import Catalog
from hbench.runs.provenance import anonymous_params
from hbench.runs.runner import Trial, run_trial
from hbench.runs.settings import Settings
from hbench.runs.supervisor import Limits
from hbench.store.database import Database, Location
from hbench.store.queries import add_runs
from hbench.views.plain import data_label, method_label
from hbench.views.progress import Reporter

MethodName = str | os.PathLike[str]


def submit(
    *methods: MethodName | Iterable[MethodName],
    dataset: DatasetName = DEFAULT_DATASET,
    all_methods: bool = False,
    params: Mapping[str, Any] | None = None,
    grid: Mapping[str, Sequence[Any]] | None = None,
    seed: int = 0,
    repeats: int = 1,
    split: str | None = None,
    classes: int | Iterable[int | None] | None = None,
    threads: int | None = None,
    timeout: float | None = None,
    memory: float | None = None,
    db: Location = None,
    quiet: bool = False,
) -> list[Run]:
    """Run each method on each data set, store each run as it ends, and return them all.

    A method is a registered name or a `.py` file; `all_methods` adds every one that suits the data.
    `grid` runs every combination, on the validation split unless `split` says otherwise. `repeats`
    runs that many seeds, from `seed` up. `classes` takes a subset of the classes. `timeout` is in
    seconds and `memory` in MB. A method that fails gives a run with that status; a mistake in the
    arguments raises `UsageError` before anything runs.
    """
    names = [os.fspath(name) for group in methods for name in listed(group)]
    datasets, sizes = listed(dataset), listed(classes)
    if not (names or all_methods) or not datasets:
        raise UsageError("Name a method and a data set, as in `hbench submit svm`, or pass --all.")
    split = split or ("validation" if grid else "test")
    check_split(split)
    for size in sizes:
        check_classes(size)
    points, seeds = grid_points(params or {}, grid or {}), seed_range(seed, repeats)
    limits = run_limits(threads, timeout, memory)
    database, reporter = Database(db), Reporter(quiet)

    with reporter.working("Loading plugins (the first time, also compiling them)"):
        catalog = Catalog(names + bare_names(datasets), limits.import_seconds, all_methods)
    named = {offer.name: offer for name in names for offer in catalog.methods(name)}
    others = [
        offer for offer in catalog.usable("method") if all_methods and offer.name not in named
    ]
    settings = Settings([*named.values(), *others], points)
    # A mistyped parameter should not wait for the data.
    chosen = [setting for offer in named.values() for setting in settings.of(offer)]
    for warning in catalog.warnings():
        reporter.warn(warning)

    trials: list[Trial] = []
    for each in datasets:
        with reporter.working("Reading the data"):
            problems = _problems(find_source(each, catalog), split, sizes)
        reporter.note(problems[0].name, problems[0].note)
        for problem in problems:
            for finding in problem.findings:
                reporter.warn(f"{data_label(problem.name, problem.benchmark.classes)}: {finding}")
            trials += trials_of(chosen, problem, seeds)
            for offer in others:
                try:
                    trials += trials_of(settings.of(offer), problem, seeds)
                except UsageError as reason:
                    reporter.warn(f"Left out: {reason}")
    if not trials:
        raise UsageError("No method suits this data and these parameters.")
    database.check_writable()
    return _run_all(trials, limits, database, reporter)


def _problems(source: Source, split: str, sizes: list[int | None]) -> list[Problem]:
    """A function of its own, so that the loaded data is let go before any run."""
    return [load_problem(source, split, size) for size in sizes]


def _run_all(
    trials: list[Trial], limits: Limits, database: Database, reporter: Reporter
) -> list[Run]:
    runs = []
    for number, trial in enumerate(trials, start=1):
        position = f"[{number}/{len(trials)}]"
        label = method_label(trial.method.name, anonymous_params(trial.params))
        data = data_label(trial.problem.name, trial.problem.benchmark.classes)
        with reporter.working(f"{position} {label} on {data}") as watch:
            outcome = run_trial(trial, limits, watch)
        runs += add_runs(database, [(trial.problem.benchmark, outcome)])
        reporter.finished(position, runs[-1])
    return runs
