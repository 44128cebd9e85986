"""Gathering one benchmark's runs into ranked rows."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from statistics import fmean, mode
from typing import Any

from hbench.errors import UsageError, suggestion
from hbench.metrics import SCORES
from hbench.records import COSTS, Cost, Row, Run

_LOWER_IS_BETTER = ("tree_error", *COSTS)


def check_sort_key(key: str) -> None:
    keys = (*SCORES, *COSTS)
    if key not in keys:
        raise UsageError(f"Cannot sort by {key!r}.{suggestion(key, keys)} Use: {', '.join(keys)}.")


def rank_runs(history: Sequence[Run], sort: str) -> list[Row]:
    """From runs, oldest first, to a row for each method and parameter set; failures come last.

    A row averages the newest run of each seed, among those made with the row's newest source.
    """
    averaged, failures = [], []
    for runs in _grouped(history, lambda run: (run.source, *_setting(run))):
        current = [run for run in runs if run.source_hash == runs[-1].source_hash]
        by_seed = _grouped(current, lambda run: run.seed)
        # A later failure, such as a tight --timeout, is listed but does not erase a score.
        scored = [ok[-1] for seed in by_seed if (ok := [r for r in seed if r.status == "ok"])]
        failed = [seed[-1] for seed in by_seed if seed[-1].status != "ok"]
        if scored:
            averaged.append(sorted(scored, key=_age))
        if failed:
            failures.append(Row(None, failed[-1], tuple(failed), comparable_costs=True))
    newest_first = sorted((runs[-1] for runs in averaged), key=_age, reverse=True)
    measured = [run for run in newest_first if run.source == "local"] or newest_first
    usual = {mode(map(_machine, measured))} if measured else set()
    rows = [
        Row(None, _averaged(runs), tuple(runs), set(map(_machine, runs)) == usual)
        for runs in averaged
    ]
    return _ranked(rows, sort) + failures


def with_reference(history: Sequence[Run], reference: Sequence[Run]) -> list[Run]:
    """Add the reference runs, except for settings that the board has scores of its own for."""
    own = {_setting(run) for run in history if run.status == "ok" and run.source == "local"}
    known = {run.uuid for run in history}
    others = (run for run in reference if run.uuid not in known and _setting(run) not in own)
    return [*(replace(run, id=None, source="reference") for run in others), *history]


def _setting(run: Run) -> tuple[str, str]:
    return run.method, json.dumps(run.params, sort_keys=True)


def _grouped(runs: Sequence[Run], key: Callable[[Run], Any]) -> list[list[Run]]:
    groups: dict[Any, list[Run]] = {}
    for run in runs:
        groups.setdefault(key(run), []).append(run)
    return list(groups.values())


def _age(run: Run) -> int:
    return run.id or 0


def _machine(run: Run) -> tuple[str, int]:
    return run.processor, run.threads


def _ranked(rows: list[Row], sort: str) -> list[Row]:
    sign = 1 if sort in _LOWER_IS_BETTER else -1
    keyed = [(sign * value, row) for row in rows if (value := row.run.figure(sort)) is not None]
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
    known = [asdict(cost) for cost in costs if cost]
    return Cost(**_mean(known)) if known else None


def _mean(values: Sequence[Any]) -> Any:
    """Of numbers, or item by item of lists or dicts of them."""
    first = values[0]
    if isinstance(first, dict):
        shared = [key for key in first if all(key in value for value in values)]
        return {key: _mean([value[key] for value in values]) for key in shared}
    if isinstance(first, list):
        return [_mean(column) for column in zip(*values, strict=True)]
    return fmean(values)
