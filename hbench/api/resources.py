"""The options that say what runs may use, and where they are made."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from math import inf
from typing import TypedDict, Unpack

from hbench.errors import UsageError
from hbench.scheduling import Pool
from hbench.scheduling.local import LocalPool
from hbench.views.progress import Reporter
from hbench.workers.limits import Limits
from hbench.workers.machine import usable_cores

_MAX_THREADS = 1024
_IMPORT_GRACE_SECONDS = 20


class LimitOptions(TypedDict, total=False):
    threads: int | None
    timeout: float | None
    """Seconds, for a run's fit plus predict."""
    memory: float | None
    """MB."""


class ResourceOptions(LimitOptions, total=False):
    jobs: int
    """How many runs are made at once."""
    scheduler: str | None
    """The address of a Dask scheduler, which then makes them."""


def run_limits(
    threads: int | None = None, timeout: float | None = None, memory: float | None = None
) -> Limits:
    for option, value in {"threads": threads, "timeout": timeout, "memory": memory}.items():
        if value is not None and not value > 0:
            raise UsageError(f"--{option} must be above 0, not {value:g}.")
    if threads and threads > _MAX_THREADS:
        raise UsageError(f"--threads must be at most {_MAX_THREADS}.")
    import_seconds = timeout + _IMPORT_GRACE_SECONDS if timeout else Limits.import_seconds
    return Limits(threads or usable_cores(), timeout or inf, import_seconds, memory)


class Resources:
    """`ResourceOptions`, checked."""

    def __init__(
        self, jobs: int = 1, scheduler: str | None = None, **limits: Unpack[LimitOptions]
    ) -> None:
        self.limits = run_limits(**limits)
        if jobs < 1:
            raise UsageError(f"--jobs must be at least 1, not {jobs}.")
        if jobs > 1 and scheduler:
            raise UsageError("On a cluster, the workers decide how many run at once. Drop --jobs.")
        self._jobs, self._scheduler, self._threads = jobs, scheduler, limits.get("threads")

    @contextmanager
    def pool(self, reporter: Reporter) -> Iterator[Pool]:
        if not self._scheduler:
            yield LocalPool(self.limits, self._jobs, self._threads, reporter.warn)
            return
        from hbench.scheduling.cluster import ClusterPool

        limits = replace(self.limits, threads=self._threads or 1)
        with ClusterPool(self._scheduler, limits, reporter.warn) as pool:
            yield pool
