"""How long a worker waited for cores that other programs held. Only Linux says."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import psutil


@dataclass(frozen=True)
class Usage:
    """Of a worker's cores over a span, in seconds."""

    wall: float
    cores: int
    busy: float
    """Summed over the cores, whoever ran on them."""
    own: float
    """The worker's part of that."""
    ran: float
    queued: float
    """This and `ran` are summed over the threads that were seen, which the briefest are not."""

    def lost_seconds(self) -> float:
        """About how much sooner it would have ended with the cores to itself."""
        if min(self.ran, self.queued, self.own, self.wall) <= 0:
            return 0.0
        runnable = self.own * (self.ran + self.queued) / self.ran
        threads = max(1.0, runnable / self.wall)
        # Its threads also queue behind each other, which costs it nothing: it can have lost no
        # more than others took.
        taken = max(0.0, self.busy - self.own) / min(threads, self.cores)
        return min((runnable - self.own) / threads, taken)


@dataclass(frozen=True)
class Sample:
    """The kernel's counters for a tree of processes, the worker first."""

    time: float
    cores: int
    busy: float
    own: float
    threads: dict[str, tuple[float, float]]

    @classmethod
    def of(cls, processes: Sequence[psutil.Process]) -> Self | None:
        with suppress(psutil.Error, AttributeError, IndexError):
            cores = set(processes[0].cpu_affinity())
            # In a container the kernel may list only the cores that it has, numbered from 0.
            listed = psutil.cpu_times(percpu=True)
            times = [listed[core] for core in cores] if max(cores) < len(listed) else listed
            busy = sum(each.user + each.nice + each.system for each in times)
            own = sum(sum(process.cpu_times()[:4]) for process in processes)
            return cls(time.monotonic(), len(cores), busy, own, _threads(processes))
        return None


class Contention:
    """Over the span from the first sample to the last."""

    def __init__(self) -> None:
        self._first: Sample | None = None
        self._last: Sample | None = None
        self._threads: dict[str, tuple[float, float]] = {}

    def add(self, sample: Sample) -> None:
        self._first, self._last = self._first or sample, sample
        self._threads |= sample.threads  # A thread's counters go when it ends.

    def waiting_share(self) -> float:
        first, last = self._first, self._last
        if not (first and last and last.time > first.time):
            return 0.0
        ran, queued = (
            sum(each[i] for each in self._threads.values())
            - sum(each[i] for each in first.threads.values())
            for i in range(2)
        )
        wall, busy, own = last.time - first.time, last.busy - first.busy, last.own - first.own
        return Usage(wall, last.cores, busy, own, ran, queued).lost_seconds() / wall


def queued_seconds() -> float:
    """How long the calling thread has waited for a core."""
    with suppress(OSError):
        return _ran_and_queued(Path("/proc/thread-self/schedstat"))[1]
    return 0.0


def _threads(processes: Sequence[psutil.Process]) -> dict[str, tuple[float, float]]:
    found = {}
    for process in processes:
        with suppress(OSError):
            for thread in Path(f"/proc/{process.pid}/task").iterdir():
                with suppress(OSError):
                    found[thread.name] = _ran_and_queued(thread / "schedstat")
    return found


def _ran_and_queued(schedstat: Path) -> tuple[float, float]:
    ran, queued, *_ = schedstat.read_bytes().split()
    return int(ran) / 1e9, int(queued) / 1e9
