"""Several data sets' boards as one."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from statistics import fmean
from typing import Any

from hbench.analysis.rows import merit, setting_key
from hbench.metrics import SCORES
from hbench.records import Board, Row

_NEWER_METRICS = ("h_macro_f1",)
"""An older hbench's runs lack these, and the best of the others may be far from the best."""


@dataclass(frozen=True)
class MethodScores:
    rows: list[Row | None]
    """One method and its parameters, on each board."""
    mean_rank: float | None
    """Among those that are on every board; None for the others."""

    @property
    def any_row(self) -> Row:
        """The user's own, if any is."""
        return min(filter(None, self.rows), key=lambda row: row.run.source == "reference")

    @property
    def same_code(self) -> bool:
        return len({row.run.source_hash for row in self.rows if row}) == 1


@dataclass(frozen=True)
class Best:
    dataset: str
    metric: str
    score: float
    row: Row


@dataclass(frozen=True)
class Summary:
    boards: tuple[Board, ...]
    metric: str
    methods: list[MethodScores]
    best: list[Best]

    def as_dict(self) -> dict[str, Any]:
        def scores(each: MethodScores) -> dict[str, Any]:
            pairs = zip(self.boards, each.rows, strict=True)
            return {board.dataset: row and row.run.metrics[self.metric] for board, row in pairs}

        methods = [
            _named(each.any_row) | {"mean_rank": each.mean_rank, "scores": scores(each)}
            for each in self.methods
        ]
        best = [
            {"dataset": each.dataset, "metric": each.metric, "score": each.score} | _named(each.row)
            for each in self.best
        ]
        return {"metric": self.metric, "methods": methods, "best": best}

    def as_records(self) -> list[dict[str, Any]]:
        """One for each method and data set."""
        return [
            _named(row)
            | {"mean_rank": each.mean_rank, "dataset": board.dataset}
            | {self.metric: row.run.metrics[self.metric]}
            for each in self.methods
            for board, row in zip(self.boards, each.rows, strict=True)
            if row
        ]


def _named(row: Row) -> dict[str, Any]:
    return {key: getattr(row.run, key) for key in ("method", "params", "source")}


def method_scores(boards: Sequence[Board], metric: str) -> list[MethodScores]:
    """Ranks are counted among the methods that are on every board, so the others shift none.

    A board whose data does not have the metric is passed over.
    """
    counted = [not _lacks(board, metric) for board in boards]
    table: dict[Any, list[Row | None]] = {}
    for place, board in enumerate(boards):
        for row in (row for row in board if metric in row.run.metrics):
            key = row.run.source == "imported", setting_key(row.run)
            table.setdefault(key, [None] * len(boards))[place] = row
    merits = {
        key: [merit(metric, row.run.metrics[metric]) for row in rows if row]
        for key, rows in table.items()
        if all(compress(rows, counted))
    }
    fields = list(zip(*merits.values(), strict=True))

    def mean_rank(own: list[float]) -> float:
        """Equal scores share the mean of their places."""
        return fmean(
            sum(other > score for other in field) + (field.count(score) + 1) / 2
            for score, field in zip(own, fields, strict=True)
        )

    found = [
        MethodScores(rows, mean_rank(merits[k]) if k in merits else None)
        for k, rows in table.items()
    ]
    return sorted(found, key=lambda each: (each.mean_rank or len(found) + 1, each.rows.count(None)))


def _lacks(board: Board, metric: str) -> bool:
    known = {name for row in board for name in row.run.metrics}
    return bool(known) and metric not in known


def best_results(boards: Sequence[Board]) -> list[Best]:
    best = []
    for board in boards:
        for metric in SCORES:
            scores = [(row.run.metrics[metric], row) for row in board if metric in row.run.metrics]
            partial = len(scores) < sum(row.run.status == "ok" for row in board)
            if scores and not (partial and metric in _NEWER_METRICS):
                merits = [merit(metric, score) for score, _ in scores]
                best.append(Best(board.dataset, metric, *scores[merits.index(max(merits))]))
    return best
