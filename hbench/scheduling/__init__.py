"""Where runs are made: on this machine's cores, or on a Dask cluster."""

from collections.abc import Callable, Collection, Generator, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from hbench.records import Watcher
from hbench.runs.runner import Attempt
from hbench.runs.trials import Trial

Watching = Callable[[Trial], AbstractContextManager[Watcher]]


class Pool(Protocol):
    def attempts(
        self, trials: Sequence[Trial], deadline: float, watching: Watching
    ) -> Generator[tuple[Trial, Attempt], None, None]:
        """Each as it ends. At the deadline, on `time.monotonic`, the rest are called off."""

    def installed(self, libraries: Collection[str]) -> dict[str, str]:
        """The versions that a run would now be made with."""
