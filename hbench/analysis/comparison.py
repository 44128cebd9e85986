"""Two rows on the same documents."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from hbench.analysis.branches import top_branches, under_each_node
from hbench.analysis.choices import Choices
from hbench.analysis.significance import Sample, difference
from hbench.records import Row

_BRANCHES = 6


@dataclass(frozen=True)
class Gap:
    first: float
    second: float
    difference: float
    interval: tuple[float, float] | None
    p_value: float


@dataclass(frozen=True)
class Win:
    """A branch, with each side's accuracy under it or, on sets, its micro F."""

    path: tuple[str, ...]
    titles: tuple[str, ...]
    documents: int
    first: float
    second: float


@dataclass(frozen=True)
class Comparison:
    """Differences are the first less the second."""

    first: Row
    second: Row
    metrics: dict[str, Gap]
    first_wins: list[Win]
    second_wins: list[Win]

    def as_dict(self) -> dict[str, Any]:
        return {
            "first": self.first.run.as_dict(),
            "second": self.second.run.as_dict(),
            "metrics": {name: asdict(gap) for name, gap in self.metrics.items()},
            "first_wins": list(map(asdict, self.first_wins)),
            "second_wins": list(map(asdict, self.second_wins)),
        }


def gaps(
    rows: tuple[Row, Row], first: Mapping[str, Sample], second: Mapping[str, Sample]
) -> dict[str, Gap]:
    found = {}
    for name in (name for name in first if name in second):
        ours, theirs = (row.run.metrics[name] for row in rows)
        _, interval, p_value = difference(first[name], second[name])
        found[name] = Gap(ours, theirs, ours - theirs, interval, p_value)
    return found


def wins(first: Choices, second: Choices) -> tuple[list[Win], list[Win]]:
    """For each side, the branches where its lead is the most standard errors."""
    tree, sets = first.tree, first.of_sets or second.of_sets
    first, second = (replace(each, of_sets=sets) for each in (first, second))
    (ours, our_weights), (theirs, their_weights) = first.branch_scores(), second.branch_scores()
    disputed = first.shares - second.shares
    disputed = disputed if sets else disputed.multiply(first.true).tocsr()
    squares = under_each_node(tree, disputed.indices, disputed.data**2)
    lead = (ours - theirs) * (our_weights + their_weights) / 2 / np.sqrt(squares + 1)
    *_, documents = first.branch_counts

    def leading(scores: np.ndarray) -> list[Win]:
        return [
            Win(
                tree.path(n),
                tree.title_path(n),
                round(documents[n]),
                *(float(side[n]) for side in (ours, theirs)),
            )
            for n in top_branches(tree, scores, _BRANCHES)
        ]

    return leading(lead), leading(-lead)
