"""Plain records: what a run produces, the store keeps and the views show."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

import numpy as np

from hbench.labels import Labels, Predictions
from hbench.taxonomy import Taxonomy

Status = Literal["ok", "error", "timeout", "memory"]
CostCaveat = Literal["machine", "reference", "waited", "off_clock"]
COSTS = ("fit_seconds", "predict_seconds", "peak_mb", "model_bytes", "latency_ms")
Watcher = Callable[[str, float, float | None], None]
"""Hears a stage's name, how much of it is done, and the total if that is known."""


def main_metric(sets: bool) -> str:
    """What ranks runs unless the user names another. Few sets are ever exactly right."""
    return "micro_f" if sets else "accuracy"


@dataclass(frozen=True, eq=False)
class Benchmark:
    """What is needed to score predictions. Runs compare only under one fingerprint."""

    fingerprint: str
    split: str
    taxonomy: Taxonomy
    truth: Labels
    training_sizes: np.ndarray
    """The number of training documents labelled with each node."""
    classes: int | None
    """How many classes were kept, if this is a subset."""
    standard: str | None
    """Which data set with published results it comes from, if any."""
    originals: np.ndarray | None = None
    """For each document, the position of the first copy of its text. None if it is not known."""


@dataclass(frozen=True)
class Cost:
    """One phase, fit or predict. Imports, compiling and I/O are not part of `seconds`."""

    seconds: float
    cpu_seconds: float
    peak_mb: float
    before_mb: float
    import_seconds: float
    compile_seconds: float
    io_seconds: float
    waited_seconds: float = 0.0
    """The part of `seconds` that went on waiting for cores that other programs held."""
    own_off_clock_seconds: float = 0.0
    """The part of imports and I/O spent on the plugin's own modules and on its saved model."""
    latency_ms: float | None = None
    """Of predict: the median time for one document alone, which is no part of the rest."""


@dataclass(frozen=True, kw_only=True)
class Run:
    id: int | None = None
    """Short, and given by the board that stores the run; `uuid` is the same on every board."""
    uuid: str
    created: str
    method: str
    dataset: str
    split: str
    classes: int | None
    fingerprint: str
    params: dict[str, Any]
    """Only those that differ from the method's defaults."""
    seed: int
    status: Status
    error: str | None = None
    source: Literal["local", "imported", "reference"] = "local"
    metrics: dict[str, Any] = field(default_factory=dict)
    fit: Cost | None = None
    predict: Cost | None = None
    model_bytes: int | None = None
    models: int | None = None
    package: str | None
    version: str | None
    source_hash: str
    threads: int
    processor: str
    libraries: dict[str, str]
    log: str = field(default="", repr=False)
    validation: str | None = None
    """The fingerprint of the validation data, if the method or its cut read any."""

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def of_sets(self) -> bool:
        """Whether it was scored as sets of labels."""
        return "example_f" in self.metrics

    @property
    def time(self) -> datetime | None:
        """None if `created` is no date, as an imported run's may not be."""
        try:
            date = datetime.fromisoformat(self.created)
            return date.replace(tzinfo=date.tzinfo or UTC).astimezone(UTC)
        except (ValueError, OverflowError):
            return None

    @property
    def seconds(self) -> float | None:
        """Fit plus predict."""
        return self.fit.seconds + self.predict.seconds if self.fit and self.predict else None

    @property
    def waited_seconds(self) -> float:
        return sum(cost.waited_seconds for cost in (self.fit, self.predict) if cost)

    @property
    def own_off_clock_seconds(self) -> float:
        return sum(cost.own_off_clock_seconds for cost in (self.fit, self.predict) if cost)

    def figure(self, key: str) -> float | None:
        """A metric, or one of COSTS."""
        if key not in COSTS or not (self.fit and self.predict):
            return self.metrics.get(key)
        return {
            "fit_seconds": self.fit.seconds,
            "predict_seconds": self.predict.seconds,
            "peak_mb": max(self.fit.peak_mb, self.predict.peak_mb),
            "model_bytes": self.model_bytes,
            "latency_ms": self.predict.latency_ms,
        }[key]


class Outcome(NamedTuple):
    run: Run
    predictions: Predictions | None
    """In the split's order. With one label and a ranking, the label is the ranking's first."""


@dataclass(frozen=True)
class Row:
    """A method and its parameters on a board."""

    rank: int | None
    """None for a failure, and for a row that lacks the metric the board is sorted by."""
    run: Run
    """The newest of `runs`, with metrics and costs averaged over them all."""
    runs: tuple[Run, ...]
    """The newest run for each seed."""
    cost_caveats: tuple[CostCaveat, ...] = ()
    """Why its costs cannot be set against the other rows'."""
    interval: tuple[float, float] | None = None
    """At 95%. This and the next three are about the metric that the board is judged by."""
    spread: float | None = None
    """The standard deviation over seeds."""
    tied: bool | None = None
    """Whether this is the leader, or a paired test cannot tell it from the leader."""
    frontier: bool | None = None
    """Whether no other row is as good in score, time and memory, and better in one."""
    test_runs: int | None = None
    """How often the method has been scored on this test split, with any parameters."""

    @property
    def comparable_costs(self) -> bool:
        return not self.cost_caveats

    @property
    def measured_elsewhere(self) -> bool:
        return "machine" in self.cost_caveats or "reference" in self.cost_caveats

    def as_dict(self) -> dict[str, Any]:
        marks = "comparable_costs", "interval", "spread", "tied", "frontier", "test_runs"
        return {
            "rank": self.rank,
            **self.run.as_dict(),
            "seeds": [run.seed for run in self.runs],
            **{name: getattr(self, name) for name in marks},
            "cost_caveats": list(self.cost_caveats),
        }


@dataclass(frozen=True)
class Published:
    """A table of others' results, with each cell as they printed it."""

    title: str
    source: str
    caveat: str
    rows: tuple[dict[str, str], ...]


@dataclass(frozen=True)
class Board(Sequence[Row]):
    """Rows in rank order, then the failures."""

    dataset: str
    split: str
    classes: int | None
    fingerprint: str | None
    sort: str
    rows: tuple[Row, ...]
    notes: tuple[str, ...]
    published: tuple[Published, ...]
    history: bool = False
    """Whether each row is one run, newest first and unranked."""
    sets: bool = False
    """Whether documents have sets of labels."""

    @property
    def judged_by(self) -> str:
        """The metric that its intervals and marks are about."""
        return main_metric(self.sets) if self.sort in COSTS else self.sort

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __getitem__(self, index: Any) -> Any:
        return self.rows[index]


@dataclass(frozen=True)
class Growth:
    """One method's costs against the number of classes."""

    runs: tuple[Run, ...]
    classes: list[int]
    """For each run that succeeded, as is each list in `costs`."""
    costs: dict[str, list[float]]
    exponents: dict[str, float]
    """Empty unless runs succeeded at two sizes or more."""


@dataclass(frozen=True)
class Scaling:
    dataset: str
    classes: int
    growths: tuple[Growth, ...]
    published: tuple[Published, ...]


@dataclass(frozen=True, eq=False)
class Audit:
    name: str
    note: str
    taxonomy: Taxonomy
    documents: dict[str, int]
    """The size of each split."""
    training_sizes: np.ndarray
    findings: list[str]

    def as_dict(self) -> dict[str, Any]:
        tree, [classes] = self.taxonomy, np.nonzero(self.training_sizes)
        return {
            "name": self.name,
            "note": self.note,
            "documents": self.documents,
            "labels_per_document": int(self.training_sizes.sum()) / max(self.documents["train"], 1),
            "nodes": len(tree),
            "nodes_with_several_parents": len(np.unique(tree.extra_edges[:, 0])),
            "nodes_by_level": np.bincount(tree.depths)[1:].tolist(),
            "findings": self.findings,
            "class_sizes": {
                tree.label(node): int(self.training_sizes[node]) for node in classes.tolist()
            },
        }


@dataclass(frozen=True)
class PluginEntry:
    kind: str
    name: str
    package: str
    description: str = ""
    parameters: dict[str, dict[str, Any]] = field(default_factory=dict)
    citation: str = ""
    fault: str | None = None


@dataclass(frozen=True)
class Verdict:
    check: str
    fault: str | None
    mend: str
