"""Intervals and paired tests. docs/statistics.md gives the reasoning."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb, sqrt
from typing import NamedTuple, Self

import numpy as np
from scipy.special import betainc, ndtri, stdtr, stdtrit

from hbench.labels import Labels, Predictions
from hbench.metrics import Terms, leaving_each_out, micro_leaving_each_out
from hbench.records import Benchmark, Run
from hbench.taxonomy import Taxonomy

Interval = tuple[float, float]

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
    originals: np.ndarray | None
    """As `Benchmark.originals`. The copies of a text are one observation."""

    @classmethod
    def of(cls, table: np.ndarray, originals: np.ndarray | None = None) -> Self:
        """From shape (seeds, documents)."""
        # Hits add up several times as fast in a narrow type.
        kind = np.min_scalar_type(max(table.shape)) if table.dtype == bool else float
        seeds, totals = len(table), table.sum(axis=1, dtype=kind).astype(float)
        variance = (totals - totals[0]).var(ddof=1) / table.shape[1] ** 2 if seeds > 1 else 0
        of_seeds = Variance(variance / seeds, max(seeds - 1, 1))
        return cls(table.sum(axis=0, dtype=kind) / seeds, of_seeds, originals)

    def interval(self) -> Interval | None:
        """Wilson's for a share of documents, or else Student's. None for a single text."""
        totals, copies = _by_text(self.values, self.originals)
        if len(copies) < 2 or self.of_seeds.size or not _only(self.values, 0, 1):
            return _student(totals, copies, self.of_seeds).interval
        mean, weight = float(self.values.mean()), float(ndtri(LEVEL / 2)) ** 2 / _effective(copies)
        half = sqrt(weight * (mean * (1 - mean) + weight / 4))
        return (mean + weight / 2 - half) / (1 + weight), (mean + weight / 2 + half) / (1 + weight)


class Difference(NamedTuple):
    mean: float
    interval: Interval | None
    p_value: float


def difference(first: Sample, second: Sample) -> Difference:
    """Two-sided. McNemar's exact test where each document is won, lost or drawn; or Student's."""
    gaps = np.round(first.values - second.values, _ROUNDING)
    totals, copies = _by_text(gaps, first.originals)
    result = _student(totals, copies, first.of_seeds, second.of_seeds)
    if first.of_seeds.size or second.of_seeds.size or not _only(gaps, -1, 0, 1):
        return result
    return result._replace(p_value=_sign_test(totals))


def tied_with_leader(samples: Sequence[Sample], leader: int) -> list[bool]:
    """Rows were ordered by their scores, so any pair might have been tested.

    Each test is corrected for the pairs among its row and those ahead. Rows behind play no part.
    """
    tests = [difference(samples[leader], each) for each in samples]
    behind = np.round([abs(test.mean) for test in tests], _ROUNDING)
    places = np.searchsorted(np.sort(behind), behind, side="right").tolist()
    return [
        test.p_value * max(comb(place, 2), 1) >= LEVEL
        for test, place in zip(tests, places, strict=True)
    ]


def jackknife(
    benchmark: Benchmark,
    runs: Sequence[Run],
    predictions: Sequence[Predictions],
    keys: Sequence[str],
) -> dict[str, Sample]:
    """Tukey's pseudo-values, centred on the score. For a plain mean, the documents' own values."""
    tables: dict[str, list[np.ndarray]] = {key: [] for key in keys}
    for run, predicted in zip(runs, predictions, strict=True):
        # To leave out one copy of several would hardly move a macro average.
        kept, places = _without_repeats(benchmark, predicted)
        without = _without_each(benchmark.taxonomy, benchmark.truth[kept], predicted[kept], keys)
        for key in keys:
            others = without[key][places]
            values = run.metrics[key] + (len(kept) - 1) * (others.mean() - others)
            tables[key].append(np.round(values, _ROUNDING))
    return {key: Sample.of(np.array(table), benchmark.originals) for key, table in tables.items()}


def _without_each(
    taxonomy: Taxonomy, truth: Labels, predicted: Predictions, keys: Sequence[str]
) -> Terms:
    if len(predicted) == 1:
        return dict.fromkeys(keys, np.zeros(1))
    if all(key.startswith("micro_") for key in keys):
        return micro_leaving_each_out(taxonomy, truth, predicted.chosen)
    return leaving_each_out(taxonomy, truth, predicted.chosen, predicted.ranking)


def _without_repeats(benchmark: Benchmark, predicted: Predictions) -> tuple[np.ndarray, np.ndarray]:
    """All but the copies with their original's labels and answer; and each one's stand-in."""
    own = np.arange(len(predicted))
    if (originals := benchmark.originals) is None:
        return own, own
    parts = benchmark.truth, predicted.chosen, predicted.ranking
    differences = sum(_differences(part, part[originals]) for part in parts if part is not None)
    return np.unique(np.where(differences, own, originals), return_inverse=True)


def _differences(first: Labels, second: Labels) -> np.ndarray:
    """How many each row has."""
    return np.asarray((first != second).reshape(first.shape[0], -1).sum(axis=1)).ravel()


def _by_text(values: np.ndarray, originals: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """For each distinct text, the sum of its copies' values, and how many they are."""
    if originals is None:
        return values, np.ones(len(values))
    copies = np.bincount(originals)
    [texts] = np.nonzero(copies)
    return np.bincount(originals, values)[texts], copies[texts].astype(float)


def _effective(weights: np.ndarray) -> float:
    """Kish's: how many observations of equal weight would tell as much."""
    return float(weights.sum() ** 2 / np.square(weights).sum())


def _only(values: np.ndarray, *allowed: int) -> bool:
    return sum(np.count_nonzero(values == each) for each in allowed) == len(values)


def _sign_test(gaps: np.ndarray) -> float:
    """The binomial's two tails. Where copies make some gaps larger, at the effective count."""
    if not gaps.any():
        return 1.0
    count = _effective(np.abs(gaps))
    fewer = count * (1 - abs(gaps.sum()) / np.abs(gaps).sum()) / 2
    return min(1.0, 2 * float(betainc(count - fewer, fewer + 1, 0.5)))


def _student(totals: np.ndarray, copies: np.ndarray, *others: Variance) -> Difference:
    """With Satterthwaite's degrees of freedom. Values that are all alike prove only so much."""
    texts, documents, count = len(totals), copies.sum(), _effective(copies)
    mean = float(totals.sum() / documents)
    if texts < 2:
        return Difference(mean, None, 1.0)
    shifts = (totals - mean * copies) / (documents - copies)  # Of the mean, without each text.
    of_texts = Variance(float(np.square(shifts).sum()) * (texts - 1) / texts, max(count - 1, 1))
    sources = [of_texts, *others]
    variance = sum(source.size for source in sources)
    if variance < 1e-24:
        return Difference(mean, (mean, mean), 0.5 ** (count - 1) if mean else 1.0)
    freedom = variance**2 / sum(source.size**2 / source.freedom for source in sources)
    half = -float(stdtrit(freedom, LEVEL / 2)) * sqrt(variance)
    p_value = 2 * float(stdtr(freedom, -abs(mean) / sqrt(variance)))
    return Difference(mean, (mean - half, mean + half), p_value)
