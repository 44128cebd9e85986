"""What passes between a worker and its supervisor: one job in, and events out."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Literal, NamedTuple, TypeVar

T = TypeVar("T")
EventKind = Literal[
    "ready",
    "imported",
    "measuring",
    "measured",
    "progress",
    "item",
    "provisional",
    "done",
    "failed",
    "tick",
]
"""A "provisional" value stands if the rest of the job fails, or takes long."""


class Job(Generic[T]):
    """A frozen dataclass of arguments. The worker calls `function(job, channel)`, for a `T`."""

    function: ClassVar[str]
    """As `module:name`, so that the supervisor need not import what only a worker uses."""
    returns: ClassVar[Any] = None
    """`T`. It comes back as JSON: unpickling could import a plugin into the supervisor."""


class Event(NamedTuple):
    kind: EventKind
    value: Any = None


@dataclass(frozen=True)
class Channel:
    """A job's link to its supervisor."""

    write: Callable[[Event], None]
    preloaded: Mapping[str, float]
    """The seconds that each module took which the worker imported ahead of the job."""

    def send(self, kind: EventKind, value: Any = None) -> None:
        self.write(Event(kind, value))
