"""Where runs are made: on this machine's cores, or on a Dask cluster."""

from collections.abc import Callable, Collection, Generator, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from hbench.records import Outcome, Watcher
from hbench.runs.trials import Trial

Watching = Callable[[Trial], AbstractContextManager[Watcher]]


class Pool(Protocol):
    def outcomes(
        self, trials: Sequence[Trial], deadline: float, watching: Watching
    ) -> Generator[tuple[Trial, Outcome], None, None]:
        """Each as it ends, unscored. At the deadline, on `time.monotonic`, the rest stop."""

    def installed(self, libraries: Collection[str]) -> dict[str, str]:
        """The versions that a run would now be made with."""
