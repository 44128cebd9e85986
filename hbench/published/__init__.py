"""Results that others published, with their sources. They are never ranked among measured ones."""

import csv
from dataclasses import dataclass
from pathlib import Path

from hbench.records import Published

_TALK = "The 2009 challenge, as tabulated in A. Ostapets's talk on LSHTC (19 November 2014)."
_HIDDEN = "Not like for like: scored on the hidden test split, not on the validation split."


@dataclass(frozen=True)
class _ResultsFile:
    file: str
    title: str
    source: str
    caveat: str

    def read(self, **where: str) -> Published:
        with Path(__file__).with_name(self.file).open(encoding="utf-8", newline="") as file:
            rows = [row for row in csv.DictReader(file) if where.items() <= row.items()]
        return Published(self.title, self.source, self.caveat, tuple(rows))


_TASK1 = _ResultsFile("lshtc1-large-task1.csv", "LSHTC1 large, Task 1", _TALK, _HIDDEN)
_BEST = _ResultsFile(
    "lshtc1-large-best.csv", "LSHTC1 large, the best entry for each metric", _TALK, _HIDDEN
)
_COSTS = _ResultsFile(
    "lshtc1-cost.csv",
    "LSHTC1, cost by number of categories",
    _TALK,
    "Not like for like: measured by the entrants, on their own hardware of 2009.",
)
_DBPEDIA = _ResultsFile(
    "dbpedia-classes.csv",
    "DBPedia Classes, flat and local classifiers",
    "A Russian-language study of 2025, whose title and authors are not known to us.",
    "It may not be like for like: how its F was averaged is not known.",
)


def all_results() -> list[Published]:
    return [file.read() for file in (_TASK1, _BEST, _COSTS, _DBPEDIA)]


def scores_for(standard: str | None, split: str) -> list[Published]:
    """Tasks 2 and 3 have none: their validation documents are not of the published task's kind."""
    match standard, split:
        case "lshtc1-large-task1", _:
            return [_TASK1.read()]
        case ("lshtc1-large-task4", _) | ("lshtc1-large-task2" | "lshtc1-large-task3", "test"):
            return [_BEST.read(task=str(standard)[-1])]
        case "dbpedia", "test":
            return [_DBPEDIA.read()]
    return []


def costs_for(standard: str | None) -> list[Published]:
    return [_COSTS.read()] if standard and standard.startswith("lshtc1-large") else []
