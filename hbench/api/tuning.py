"""Choosing parameters on the validation split, and scoring the choice once."""

import os
import random
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import inf
from statistics import fmean
from typing import Any, Unpack

from hbench.analysis.rows import check_sort_key, merit
from hbench.api.execution import execute
from hbench.api.planning import grid_points, load_catalog, load_problems, seed_range, trials_of
from hbench.api.resources import ResourceOptions, Resources
from hbench.api.sources import DEFAULT_DATASET, DatasetName
from hbench.discovery.settings import Setting, Settings
from hbench.errors import Unfinished, UsageError
from hbench.labels import are_sets
from hbench.metrics import SCORES
from hbench.records import Run, main_metric
from hbench.store.database import Database
from hbench.store.location import Location
from hbench.views.progress import Reporter


@dataclass(frozen=True)
class Tuning:
    params: dict[str, Any]
    """The winner's."""
    validation: list[Run]
    test: Run
    tried: int
    """How many of the `settings` were scored in time."""
    settings: int
    metric: str


def tune(
    method: str | os.PathLike[str],
    *,
    dataset: DatasetName = DEFAULT_DATASET,
    params: Mapping[str, Any] | None = None,
    grid: Mapping[str, Sequence[Any]] | None = None,
    budget: float | None = None,
    metric: str | None = None,
    seed: int = 0,
    repeats: int = 1,
    classes: int | None = None,
    resume: bool = False,
    db: Location = None,
    quiet: bool = False,
    **options: Unpack[ResourceOptions],
) -> Tuning:
    """Run `grid`, or the method's own, on the validation split; then the winner once on test.

    `budget` is the seconds that the search may take. Each setting is judged by its mean over
    `repeats` seeds of `metric`: by default accuracy, or on sets of labels micro_f.
    The other options are those of `submit`.
    """
    if metric is not None:
        check_sort_key(metric, SCORES)
    if budget is not None and not budget > 0:
        raise UsageError(f"--budget must be above 0, not {budget:g}.")
    name, params, seeds = os.fspath(method), params or {}, seed_range(seed, repeats)
    resources = Resources(**options)
    database, reporter = Database(db), Reporter(quiet)
    catalog = load_catalog([name], [dataset], resources.limits.import_seconds, reporter)
    offer = catalog.method(name)
    grid = grid or {key: values for key, values in offer.grid.items() if key not in params}
    if not grid:
        raise UsageError(f"{offer.name} declares nothing more to tune. Pass --grid KEY=A,B.")
    settings = _in_trial_order(Settings([offer], grid_points(params, grid)).of(offer), seed)
    validation, test = load_problems(dataset, ["validation", "test"], [classes], catalog, reporter)
    metric = metric or main_metric(are_sets(test.benchmark.truth))
    trials = trials_of(settings, validation, seeds)

    with resources.pool(reporter) as pool:
        deadline = time.monotonic() + (budget or inf)
        made = execute(trials, pool, database, reporter, resume, deadline)
        merits = {}
        for place, setting in enumerate(settings):
            runs = [run for trial, run in made.items() if trial.setting is setting]
            figures = [run.metrics[metric] for run in runs if metric in run.metrics]
            if len(figures) == len(seeds):
                merits[place] = merit(metric, fmean(figures))
        if not merits:
            late = " in time. Raise --budget" if len(made) < len(trials) else ""
            raise Unfinished(f"No setting was scored for {metric}{late}.", list(made.values()))
        winner = settings[max(merits, key=merits.__getitem__)]
        final = trials_of([winner], test, seeds[:1])
        [run] = execute(final, pool, database, reporter, resume).values()
    return Tuning(run.params, list(made.values()), run, len(merits), len(settings), metric)


def _in_trial_order(settings: list[Setting], seed: int) -> list[Setting]:
    """Nearest the defaults first, which win a tie; the rest shuffled, to spread a short budget."""
    first = min(settings, key=lambda setting: len(setting.params))
    others = [setting for setting in settings if setting is not first]
    return [first, *random.Random(seed).sample(others, len(others))]
