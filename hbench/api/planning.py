"""From what the user asked for to the runs to make. Every mistake is found before any run."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

from hbench.api.sources import DatasetName, bare_names, check_classes, find_source
from hbench.data.cache import load_problem
from hbench.data.problem import Problem
from hbench.discovery.catalog import Catalog
from hbench.discovery.parameters import thresholds_of
from hbench.discovery.settings import Setting
from hbench.errors import UsageError
from hbench.labels import are_sets
from hbench.runs.provenance import anonymous_params
from hbench.runs.trials import Trial
from hbench.views.plain import data_label, method_label
from hbench.views.progress import Reporter

_MAX_SEED = 2**32 - 1


def load_catalog(
    methods: list[str],
    datasets: list[DatasetName],
    import_seconds: float,
    reporter: Reporter,
    everything: bool = False,
) -> Catalog:
    with reporter.working("Loading plugins (the first time, also compiling them)"):
        catalog = Catalog(methods + bare_names(datasets), import_seconds, everything)
    for name in methods:
        catalog.methods(name)
    for warning in catalog.warnings():
        reporter.warn(warning)
    return catalog


def load_problems(
    dataset: DatasetName,
    splits: Sequence[str],
    sizes: Sequence[int | None],
    catalog: Catalog,
    reporter: Reporter,
) -> list[Problem]:
    """For each split and number of classes. The loaded data is let go before any run."""
    for size in sizes:
        check_classes(size)
    with reporter.working("Reading the data"):
        source = find_source(dataset, catalog)
        problems = [load_problem(source, split, size) for split in splits for size in sizes]
    reporter.note(problems[0].name, problems[0].note)
    for problem in problems:
        for finding in problem.findings:
            reporter.warn(f"{data_label(problem.name, problem.benchmark.classes)}: {finding}")
    return problems


def grid_points(
    params: Mapping[str, Any], grid: Mapping[str, Sequence[Any]]
) -> list[dict[str, Any]]:
    """Each combination of the grid, with the fixed parameters."""
    for name, values in grid.items():
        if name in params:
            raise UsageError(f"{name} is in both --param and --grid. Keep one.")
        if isinstance(values, str) or not len(values):
            raise UsageError(f"The grid needs a list of values for {name}.")
    return [{**params, **dict(zip(grid, each, strict=True))} for each in product(*grid.values())]


def check_needs(settings: Sequence[Setting], dataset: str, has_texts: bool) -> None:
    has = {"counts", "texts"} if has_texts else {"counts"}
    for setting in settings:
        if lacking := sorted(set(setting.method.needs) - has):
            label = method_label(setting.method.name, anonymous_params(setting.params))
            raise UsageError(
                f"{label} needs {' and '.join(lacking)}, and {dataset} has only "
                f"{' and '.join(sorted(has))}."
            )


def trials_of(settings: Sequence[Setting], problem: Problem, seeds: Sequence[int]) -> list[Trial]:
    check_needs(settings, problem.name, problem.has_texts)
    for setting in settings:
        thresholds = thresholds_of(setting.method.signature, setting.params)
        if thresholds != "global" and not are_sets(problem.benchmark.truth):
            raise UsageError(
                f"thresholds={thresholds} is for sets of labels, and each document of "
                f"{problem.name} has one."
            )
    return [Trial(each, problem, seed) for each in settings for seed in seeds]


def seed_range(first: int, repeats: int) -> range:
    if repeats < 1:
        raise UsageError(f"--repeats must be at least 1, not {repeats}.")
    if not 0 <= first <= first + repeats - 1 <= _MAX_SEED:
        raise UsageError(f"Seeds run from 0 to {_MAX_SEED}; change --seed {first}.")
    return range(first, first + repeats)
