"""Gathering one benchmark's runs into ranked rows."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from hbench.analysis.costs import Conditions
from hbench.errors import UsageError, suggestion
from hbench.metrics import LOWER_IS_BETTER, SCORES
from hbench.records import COSTS, Cost, Row, Run


def check_sort_key(key: str | None, keys: Sequence[str] = (*SCORES, *COSTS)) -> None:
    if key is not None and key not in keys:
        raise UsageError(f"Cannot rank by {key!r}.{suggestion(key, keys)} Use: {', '.join(keys)}.")


def merit(key: str, figure: float) -> float:
    """A metric or a cost, signed so that higher is better."""
    return -figure if key in (*LOWER_IS_BETTER, *COSTS) else figure


def rank_runs(
    history: Sequence[Run], sort: str, keep: Callable[[Run], bool] = lambda run: True
) -> list[Row]:
    """From runs, oldest first, to a row for each method and parameter set; failures come last.

    A row averages the newest run of each seed, among those made with the row's newest source
    and validation data. Only the rows whose average passes `keep` are ranked.
    """
    averaged, failures = [], []
    places = {run.uuid: place for place, run in enumerate(history)}

    def oldest_first(runs: Iterable[Run]) -> list[Run]:
        return sorted(runs, key=lambda run: places[run.uuid])

    for runs in grouped(history, row_key):
        current = [run for run in runs if run.source_hash == runs[-1].source_hash]
        by_seed = grouped(current, lambda run: run.seed)
        # A later failure, such as a tight --timeout, is listed but does not erase a score.
        scored = [ok[-1] for seed in by_seed if (ok := [r for r in seed if r.status == "ok"])]
        failed = [seed[-1] for seed in by_seed if seed[-1].status != "ok"]
        if scored := oldest_first(scored):
            averaged.append([run for run in scored if run.validation == scored[-1].validation])
        if failed:
            failures.append(Row(None, failed[-1], tuple(failed)))
    usual = Conditions.of(oldest_first(runs[-1] for runs in averaged))
    rows = [_row(runs, usual) for runs in averaged]
    rows, failures = ([row for row in each if keep(row.run)] for each in (rows, failures))
    return _ranked(rows, sort) + failures


def list_runs(history: Sequence[Run], keep: Callable[[Run], bool]) -> list[Row]:
    """A row for each run, newest first. To rank them would be to pick the best seed."""
    usual = Conditions.of([run for run in history if run.status == "ok"])
    return [_row([run], usual) for run in history[::-1] if keep(run)]


def row_key(run: Run) -> tuple[str, str, str]:
    return run.source, *setting_key(run)


def with_reference(history: Sequence[Run], reference: Sequence[Run]) -> list[Run]:
    """Add the reference runs, except for settings that the board has scores of its own for."""
    own = {setting_key(run) for run in history if run.status == "ok" and run.source == "local"}
    known = {run.uuid for run in history}
    others = (run for run in reference if run.uuid not in known and setting_key(run) not in own)
    return [*(replace(run, id=None, source="reference") for run in others), *history]


def setting_key(run: Run) -> tuple[str, str]:
    return run.method, repr(sorted(run.params.items()))


def grouped(runs: Sequence[Run], key: Callable[[Run], Any]) -> list[list[Run]]:
    groups: dict[Any, list[Run]] = {}
    for run in runs:
        groups.setdefault(key(run), []).append(run)
    return list(groups.values())


def _row(runs: list[Run], usual: Conditions) -> Row:
    mean = _averaged(runs)
    return Row(None, mean, tuple(runs), usual.caveats(mean, runs))


def _ranked(rows: list[Row], sort: str) -> list[Row]:
    figures = ((row.run.figure(sort), row) for row in rows)
    keyed = [(-merit(sort, figure), row) for figure, row in figures if figure is not None]
    keyed.sort(key=lambda pair: (pair[0], pair[1].run.method))
    ranks: dict[float, int] = {}  # Equal figures share a rank.
    ranked = [
        replace(row, rank=ranks.setdefault(key, place))
        for place, (key, row) in enumerate(keyed, start=1)
    ]
    return ranked + [row for row in rows if row.run.figure(sort) is None]


def _averaged(runs: list[Run]) -> Run:
    if len(runs) == 1:
        return runs[0]
    return replace(
        runs[-1],
        metrics=_mean([run.metrics for run in runs]),
        fit=_mean_cost([run.fit for run in runs]),
        predict=_mean_cost([run.predict for run in runs]),
        model_bytes=round(fmean(run.model_bytes or 0 for run in runs)),
    )


def _mean_cost(costs: list[Cost | None]) -> Cost | None:
    known = [vars(cost) for cost in costs if cost]
    return Cost(**_mean(known)) if known else None


def _mean(values: Sequence[Any]) -> Any:
    """Of numbers, or item by item of lists or dicts of them. None is passed over."""
    if not (values := [value for value in values if value is not None]):
        return None
    first = values[0]
    if isinstance(first, dict):
        shared = set(first).intersection(*values)
        return {key: _mean([value[key] for value in values]) for key in first if key in shared}
    if isinstance(first, list):
        return [_mean(column) for column in zip(*values, strict=True)]
    return fmean(values)
