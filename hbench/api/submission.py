"""Running methods and storing the results."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Unpack

from hbench.api.execution import execute
from hbench.api.planning import (
    grid_points,
    load_catalog,
    load_problems,
    seed_range,
    trials_of,
)
from hbench.api.resources import ResourceOptions, Resources
from hbench.api.sources import (
    DEFAULT_DATASET,
    DatasetName,
    check_split,
    listed,
)
from hbench.discovery.settings import Settings
from hbench.errors import UsageError
from hbench.records import Run
from hbench.runs.trials import Trial
from hbench.store.database import Database
from hbench.store.location import Location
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
    resume: bool = False,
    db: Location = None,
    quiet: bool = False,
    **options: Unpack[ResourceOptions],
) -> list[Run]:
    """Run each method on each data set, store each run as it ends, and return them all.

    A method is a registered name or a `.py` file; `all_methods` adds every one that suits the data.
    `grid` runs every combination, on the validation split unless `split` says otherwise. `repeats`
    runs that many seeds, from `seed` up. `classes` takes a subset of the classes. `resume`
    returns the board's own runs in the place of any that would repeat them.

    The `options` are `threads`, `timeout` in seconds, `memory` in MB, and either `jobs`, the runs
    made at once, or the address of a Dask `scheduler`.

    A method that fails gives a run with that status. A mistake in the arguments raises `UsageError`
    before anything runs. `Unfinished` says that the board, the disk or the cluster gave out.
    """
    names = [os.fspath(name) for group in methods for name in listed(group)]
    datasets, sizes = listed(dataset), listed(classes)
    if not (names or all_methods) or not datasets:
        raise UsageError("Name a method and a data set, as in `hbench submit svm`, or pass --all.")
    split = split or ("validation" if grid else "test")
    check_split(split)
    points, seeds = grid_points(params or {}, grid or {}), seed_range(seed, repeats)
    resources = Resources(**options)
    database, reporter = Database(db), Reporter(quiet)

    catalog = load_catalog(names, datasets, resources.limits.import_seconds, reporter, all_methods)
    named = {offer.name: offer for name in names for offer in catalog.methods(name)}
    others = [
        offer for offer in catalog.usable("method") if all_methods and offer.name not in named
    ]
    settings = Settings([*named.values(), *others], points)
    # A mistyped parameter should not wait for the data.
    chosen = [setting for offer in named.values() for setting in settings.of(offer)]

    trials: list[Trial] = []
    for each in datasets:
        for problem in load_problems(each, [split], sizes, catalog, reporter):
            trials += trials_of(chosen, problem, seeds)
            for offer in others:
                try:
                    trials += trials_of(settings.of(offer), problem, seeds)
                except UsageError as reason:
                    reporter.warn(f"Left out: {reason}")
    if not trials:
        raise UsageError("No method suits this data and these parameters.")
    with resources.pool(reporter) as pool:
        return list(execute(trials, pool, database, reporter, resume).values())
