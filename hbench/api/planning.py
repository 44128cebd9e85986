"""From what the user asked for to the runs to make. Every mistake is found before any run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from hbench.data.problem import Problem
from hbench.errors import UsageError
from hbench.runs.catalog import Offer
from hbench.runs.parameters import checked
from hbench.runs.runner import Trial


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
        if lacking := sorted(set(method.needs) - has):
            raise UsageError(
                f"{method.name} needs {' and '.join(lacking)}, and {problem.name} has only "
                f"{' and '.join(sorted(has))}."
            )
        pairs = product(self.settings(method), self.seeds)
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
