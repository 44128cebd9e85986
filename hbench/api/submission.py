"""Running methods and storing the results."""

import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from math import inf
from typing import Any

from hbench.api.datasets import (
    DEFAULT_DATASET,
    DatasetName,
    check_split,
    find_problem,
    registered_names,
)
from hbench.contract import Dataset
from hbench.data.problem import Problem
from hbench.errors import UsageError
from hbench.records import Run
from hbench.runs.catalog import Catalog, Offer
from hbench.runs.parameters import checked
from hbench.runs.provenance import anonymous_params, usable_cores
from hbench.runs.runner import Trial, run_trial
from hbench.runs.supervisor import Limits
from hbench.store.database import Database, Location
from hbench.store.queries import add_run
from hbench.views.plain import method_label
from hbench.views.progress import Reporter

MethodName = str | os.PathLike[str]

_MAX_SEED = 2**32 - 1
_MAX_THREADS = 1024
_IMPORT_GRACE_SECONDS = 20


def submit(
    *methods: MethodName | Iterable[MethodName],
    dataset: DatasetName | Iterable[DatasetName] = DEFAULT_DATASET,
    params: Mapping[str, Any] | None = None,
    grid: Mapping[str, Sequence[Any]] | None = None,
    seed: int = 0,
    repeats: int = 1,
    split: str | None = None,
    threads: int | None = None,
    timeout: float | None = None,
    memory: float | None = None,
    db: Location = None,
    quiet: bool = False,
) -> list[Run]:
    """Run each method on each data set, store each run as it ends, and return them all.

    A method is a registered name or a `.py` file. `grid` runs every combination, on the validation
    split unless `split` says otherwise. `repeats` runs that many seeds, from `seed` up. `timeout`
    is in seconds and `memory` in MB. A method that fails gives a run with that status; a mistake in
    the arguments raises `UsageError` before anything runs.
    """
    names = [os.fspath(name) for group in methods for name in _listed(group)]
    datasets = _listed(dataset)
    if not names or not datasets:
        raise UsageError("Name at least one method and one data set.")
    split = split or ("validation" if grid else "test")
    check_split(split)
    seeds = _seeds(seed, repeats)
    limits = _limits(threads, timeout, memory)
    database, reporter = Database(db), Reporter(quiet)

    with reporter.working("Loading plugins (the first time, also compiling them)"):
        catalog = Catalog(names + registered_names(datasets), limits.import_seconds)
    offers = {offer.name: offer for name in names for offer in catalog.methods(name)}.values()
    for warning in catalog.warnings():
        reporter.warn(warning)
    settings = [(offer, each) for offer in offers for each in _settings(offer, params, grid)]
    with reporter.working("Reading the data"):
        problems = [find_problem(each, split, catalog) for each in datasets]
    for problem in problems:
        _check_needs(offers, problem)
        for finding in problem.findings:
            reporter.warn(f"{problem.name}: {finding}")
    database.check_writable()

    trials = [
        Trial(offer, values, problem, seed)
        for problem, (offer, values), seed in product(problems, settings, seeds)
    ]
    runs = []
    for number, trial in enumerate(trials, start=1):
        position = f"[{number}/{len(trials)}]"
        label = method_label(trial.method.name, anonymous_params(trial.params))
        with reporter.working(f"{position} {label} on {trial.problem.name}") as watch:
            outcome = run_trial(trial, limits, watch)
        runs.append(add_run(database, trial.problem.benchmark, outcome))
        reporter.finished(position, runs[-1])
    return runs


def _listed(value: Any) -> list[Any]:
    return [value] if isinstance(value, str | os.PathLike | Dataset) else list(value)


def _seeds(first: int, repeats: int) -> range:
    if repeats < 1:
        raise UsageError(f"--repeats must be at least 1, not {repeats}.")
    if not 0 <= first <= first + repeats - 1 <= _MAX_SEED:
        raise UsageError(f"Seeds run from 0 to {_MAX_SEED}; change --seed {first}.")
    return range(first, first + repeats)


def _limits(threads: int | None, timeout: float | None, memory: float | None) -> Limits:
    for option, value in {"threads": threads, "timeout": timeout, "memory": memory}.items():
        if value is not None and not value > 0:
            raise UsageError(f"--{option} must be above 0, not {value:g}.")
    if threads and threads > _MAX_THREADS:
        raise UsageError(f"--threads must be at most {_MAX_THREADS}.")
    import_seconds = timeout + _IMPORT_GRACE_SECONDS if timeout else Limits.import_seconds
    return Limits(threads or usable_cores(), timeout or inf, import_seconds, memory)


def _settings(
    method: Offer, params: Mapping[str, Any] | None, grid: Mapping[str, Sequence[Any]] | None
) -> list[dict[str, Any]]:
    """Each distinct combination of the grid, with the fixed parameters."""
    params, grid = dict(params or {}), grid or {}
    for name, values in grid.items():
        if name in params:
            raise UsageError(f"{name} is in both --param and --grid. Keep one.")
        if isinstance(values, str) or not len(values):
            raise UsageError(f"The grid needs a list of values for {name}.")
    combinations = (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))
    settings = (checked(method.name, method.signature, params | each) for each in combinations)
    return list({repr(each): each for each in settings}.values())


def _check_needs(methods: Iterable[Offer], problem: Problem) -> None:
    has = {"counts", "texts"} if problem.has_texts else {"counts"}
    for method in methods:
        if lacking := sorted(set(method.needs) - has):
            raise UsageError(
                f"{method.name} needs {' and '.join(lacking)}, and {problem.name} has only "
                f"{' and '.join(sorted(has))}. Choose another method or data set."
            )
