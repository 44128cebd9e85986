"""From what the user asked for to the runs to make. Every mistake is found before any run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import inf
from typing import Any

from hbench.data.problem import Problem
from hbench.errors import UsageError
from hbench.runs.catalog import Offer
from hbench.runs.parameters import checked, divided
from hbench.runs.provenance import usable_cores
from hbench.runs.runner import Trial
from hbench.runs.supervisor import Limits
from hbench.text.options import NEED_TEXTS

_MAX_SEED = 2**32 - 1
_MAX_THREADS = 1024
_IMPORT_GRACE_SECONDS = 20


@dataclass(frozen=True)
class Plan:
    params: Mapping[str, Any]
    grid: Mapping[str, Sequence[Any]]
    seeds: Sequence[int]

    def __post_init__(self) -> None:
        for name, values in self.grid.items():
            if name in self.params:
                raise UsageError(f"{name} is in both --param and --grid. Keep one.")
            if isinstance(values, str) or not len(values):
                raise UsageError(f"The grid needs a list of values for {name}.")

    def settings(self, method: Offer) -> list[dict[str, Any]]:
        """Each distinct combination of the grid, with the fixed parameters."""
        points = (dict(zip(self.grid, each, strict=True)) for each in product(*self.grid.values()))
        settings = (checked(method.name, method.signature, {**self.params, **p}) for p in points)
        return list({repr(each): each for each in settings}.values())

    def trials(self, method: Offer, problem: Problem) -> list[Trial]:
        has = {"counts", "texts"} if problem.has_texts else {"counts"}
        settings, needs = self.settings(method), set(method.needs)
        if any(divided(method.signature, params)[1].keys() & NEED_TEXTS for params in settings):
            needs.add("texts")
        if lacking := sorted(needs - has):
            raise UsageError(
                f"{method.name} needs {' and '.join(lacking)}, and {problem.name} has only "
                f"{' and '.join(sorted(has))}."
            )
        pairs = product(settings, self.seeds)
        return [Trial(method, params, problem, seed) for params, seed in pairs]

    def suitable_trials(
        self, method: Offer, problem: Problem, warn: Callable[[str], None]
    ) -> list[Trial]:
        """For a method that the user did not name: if it cannot run, it is left out."""
        try:
            return self.trials(method, problem)
        except UsageError as reason:
            warn(f"Left out: {reason}")
            return []


def seed_range(first: int, repeats: int) -> range:
    if repeats < 1:
        raise UsageError(f"--repeats must be at least 1, not {repeats}.")
    if not 0 <= first <= first + repeats - 1 <= _MAX_SEED:
        raise UsageError(f"Seeds run from 0 to {_MAX_SEED}; change --seed {first}.")
    return range(first, first + repeats)


def run_limits(threads: int | None, timeout: float | None, memory: float | None) -> Limits:
    for option, value in {"threads": threads, "timeout": timeout, "memory": memory}.items():
        if value is not None and not value > 0:
            raise UsageError(f"--{option} must be above 0, not {value:g}.")
    if threads and threads > _MAX_THREADS:
        raise UsageError(f"--threads must be at most {_MAX_THREADS}.")
    import_seconds = timeout + _IMPORT_GRACE_SECONDS if timeout else Limits.import_seconds
    return Limits(threads or usable_cores(), timeout or inf, import_seconds, memory)
