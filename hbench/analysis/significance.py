"""Intervals and paired tests. docs/statistics.md gives the reasoning."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from typing import NamedTuple, Self

import numpy as np
from scipy.special import bdtr, ndtri, stdtr, stdtrit

from hbench.metrics import leaving_each_out
from hbench.records import Benchmark, Run

LEVEL = 0.05
_ROUNDING = 9


class Variance(NamedTuple):
    """One source of noise in a mean."""

    size: float
    freedom: float


@dataclass(frozen=True)
class Sample:
    """A row's metric as the mean of a value for each document."""

    values: np.ndarray
    """Averaged over the seeds."""
    of_seeds: Variance
    """Some of it shows in `values` too. Counting that twice offsets how few the seeds are."""

    @classmethod
    def of(cls, table: np.ndarray) -> Self:
        """From shape (seeds, documents)."""
        # Hits add up several times as fast in a narrow type.
        kind = np.min_scalar_type(max(table.shape)) if table.dtype == bool else float
        seeds, totals = len(table), table.sum(axis=1, dtype=kind).astype(float)
        variance = (totals - totals[0]).var(ddof=1) / table.shape[1] ** 2 if seeds > 1 else 0
        return cls(
            table.sum(axis=0, dtype=kind) / seeds, Variance(variance / seeds, max(seeds - 1, 1))
        )

    def interval(self) -> tuple[float, float] | None:
        """Wilson's for a share of documents, or else Student's."""
        count, mean = len(self.values), float(self.values.mean())
        if count < 2:
            return None
        if self.of_seeds.size or not _only(self.values, 0, 1):
            return _student(self.values, self.of_seeds).interval
        weight = float(ndtri(LEVEL / 2)) ** 2 / count
        half = sqrt(weight * (mean * (1 - mean) + weight / 4))
        return (mean + weight / 2 - half) / (1 + weight), (mean + weight / 2 + half) / (1 + weight)


class Difference(NamedTuple):
    mean: float
    interval: tuple[float, float]
    p_value: float


def difference(first: Sample, second: Sample) -> Difference:
    """Two-sided. McNemar's exact test where each document is won, lost or drawn; or Student's."""
    gaps = np.round(first.values - second.values, _ROUNDING)
    result = _student(gaps, first.of_seeds, second.of_seeds)
    if first.of_seeds.size or second.of_seeds.size or not _only(gaps, -1, 0, 1):
        return result
    wins, losses = int((gaps > 0).sum()), int((gaps < 0).sum())
    return result._replace(p_value=min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5))))


def tied_with_leader(samples: Sequence[Sample], leader: int) -> list[bool]:
    """The leader was picked by its score, so any pair might have been tested: all of them count."""
    pairs = len(samples) * (len(samples) - 1) / 2
    tests = (difference(samples[leader], each) for each in samples)
    return [test.p_value * max(pairs, 1) >= LEVEL for test in tests]


def jackknife(
    benchmark: Benchmark,
    runs: Sequence[Run],
    predictions: Sequence[np.ndarray],
    keys: Sequence[str],
) -> dict[str, Sample]:
    """Tukey's pseudo-values, centred on the score. For a plain mean, the documents' own values."""
    count = len(benchmark.truth)
    tables: dict[str, list[np.ndarray]] = {key: [] for key in keys}
    for run, predicted in zip(runs, predictions, strict=True):
        without = (
            leaving_each_out(benchmark.taxonomy, benchmark.truth, predicted) if count > 1 else {}
        )
        for key in keys:
            others = without.get(key, np.zeros(count))
            values = run.metrics[key] + (count - 1) * (others.mean() - others)
            tables[key].append(np.round(values, _ROUNDING))
    return {key: Sample.of(np.array(table)) for key, table in tables.items()}


def _only(values: np.ndarray, *allowed: int) -> bool:
    return sum(np.count_nonzero(values == each) for each in allowed) == len(values)


def _student(values: np.ndarray, *others: Variance) -> Difference:
    """With Satterthwaite's degrees of freedom. Values that are all alike prove only so much."""
    count, mean = len(values), float(values.mean())
    sources = [Variance(float(values.var()) / max(count - 1, 1), max(count - 1, 1)), *others]
    variance = sum(source.size for source in sources)
    if variance < 1e-24:
        return Difference(mean, (mean, mean), 0.5 ** (count - 1) if mean else 1.0)
    freedom = variance**2 / sum(source.size**2 / source.freedom for source in sources)
    half = -float(stdtrit(freedom, LEVEL / 2)) * sqrt(variance)
    p_value = 2 * float(stdtr(freedom, -abs(mean) / sqrt(variance)))
    return Difference(mean, (mean - half, mean + half), p_value)
