"""Where a run goes wrong.

Over several seeds, every count is their mean. On sets, a count of documents that covers several
classes takes a document once for each of its labels among them.
"""

from dataclasses import asdict, dataclass, field
from typing import Any

from hbench.records import Row


@dataclass(frozen=True)
class Level:
    level: int
    documents: int
    """Those whose truth reaches it."""
    accuracy: float | None
    first_wrong: float
    """The documents whose path parts from the truth here, or wrongly stops or goes on."""


@dataclass(frozen=True)
class SizeBand:
    """The classes with `smallest` to `largest` training documents."""

    smallest: int
    largest: int
    classes: int
    documents: int
    f1: float
    """This and the next two are means over the classes."""
    precision: float
    recall: float


@dataclass(frozen=True)
class Branch:
    path: tuple[str, ...]
    titles: tuple[str, ...]
    documents: int
    accuracy: float | None
    """None on sets."""
    weak: bool
    """False for one that is listed only as the way to a weak one."""
    f1: float
    """This and the next two are pooled over the labels under it."""
    precision: float
    recall: float


@dataclass(frozen=True)
class Confusion:
    """On sets, one label is missed and the other is wrongly added in the same document."""

    truth: tuple[str, ...]
    predicted: tuple[str, ...]
    documents: float
    examples: list[str]
    truth_titles: tuple[str, ...]
    predicted_titles: tuple[str, ...]


@dataclass(frozen=True)
class LabelError:
    """A label that was missed, or one that was wrongly added."""

    path: tuple[str, ...]
    titles: tuple[str, ...]
    documents: float
    out_of: float
    """The documents that truly have it, if it was missed, or else that were given it."""
    examples: list[str]


@dataclass(frozen=True)
class Breakdown:
    """The lists are empty for a failed run."""

    row: Row
    intervals: dict[str, tuple[float, float] | None]
    levels: list[Level]
    sizes: list[SizeBand]
    branches: list[Branch]
    """Parents come before their children."""
    confusions: list[Confusion]
    missed: list[LabelError] = field(default_factory=list)
    """This and the next two are for sets."""
    added: list[LabelError] = field(default_factory=list)
    labels_per_document: dict[str, float] = field(default_factory=dict)
    """The mean number that are `true`, and that are `chosen`."""

    def as_dict(self) -> dict[str, Any]:
        parts = ("levels", "sizes", "branches", "confusions", "missed", "added")
        listed = {name: list(map(asdict, getattr(self, name))) for name in parts}
        seeds = [run.seed for run in self.row.runs]
        figures = {"intervals": self.intervals, "labels_per_document": self.labels_per_document}
        return {**self.row.run.as_dict(), "seeds": seeds, **figures, **listed}
