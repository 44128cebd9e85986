"""What the benchmarks share: alternating runs, medians, and a table of targets."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import hbench
from hbench.records import Run

THREADS = 2
HBENCH = str(Path(sys.executable).with_name("hbench"))

Contender = tuple[str, dict[str, Any]]
"""A method and its parameters."""


@dataclass(frozen=True)
class Result:
    accuracy: float
    seconds: float
    peak_mb: float

    @classmethod
    def of(cls, runs: Sequence[Run], metric: str = "accuracy") -> "Result":
        if failed := [run for run in runs if run.status != "ok"]:
            sys.exit(f"{failed[0].method} failed on {failed[0].dataset}: {failed[0].error}")
        figures = ((r.metrics[metric], r.seconds, r.figure("peak_mb")) for r in runs)
        return cls(*map(median, zip(*figures, strict=True)))


def race(
    contenders: Mapping[str, Contender],
    dataset: str | Path,
    rounds: int,
    threads: int = THREADS,
    metric: str = "accuracy",
) -> dict[str, Result]:
    """Through hbench's own runner. Rounds alternate, so that the machine's drift reaches all."""
    runs: dict[str, list[Run]] = {name: [] for name in contenders}
    with tempfile.TemporaryDirectory() as scratch:
        options: dict[str, Any] = {"dataset": dataset, "threads": threads, "db": f"{scratch}/b.db"}
        for seed in range(rounds):
            for name, (method, params) in contenders.items():
                runs[name] += hbench.submit(method, params=params, seed=seed, **options)
    return {name: Result.of(each, metric) for name, each in runs.items()}


def at_defaults(*methods: str) -> dict[str, Contender]:
    return {method: (method, {}) for method in methods}


def timed(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def median_seconds(calls: Sequence[Callable[[], object]], rounds: int) -> list[float]:
    """They alternate, after a round that warms the caches."""
    table = [list(map(timed, calls)) for _ in range(rounds + 1)]
    return list(map(median, zip(*table[1:], strict=True)))


def command(*words: object) -> Callable[[], object]:
    return lambda: subprocess.run(list(map(str, words)), check=True, capture_output=True)


class Table:
    """Prints Markdown as it goes, and remembers the targets that were missed."""

    def __init__(self, *headings: str) -> None:
        self._missed: list[str] = []
        self.add(*headings)
        print("|" + "---|" * len(headings))

    def add(self, *cells: str, met: bool = True) -> None:
        line = f"| {' | '.join(cells)} |"
        print(line, flush=True)
        self._missed += [f"Missed: {line}"] * (not met)

    def exit(self) -> None:
        sys.exit("\n".join(self._missed) or 0)
