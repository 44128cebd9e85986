"""Reading memory use. A MB is 2^20 bytes."""

import re
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from hbench.workers.cgroups import free_bytes

MB = 2**20


def resident_mb(process: psutil.Process | None = None) -> float:
    return (process or psutil.Process()).memory_info().rss / MB


def total_mb(processes: list[psutil.Process]) -> float:
    """What the processes hold together, counting once the pages that they share."""
    total = 0.0
    for process in processes:
        with suppress(psutil.Error):
            if len(processes) > 1 and sys.platform == "linux":
                total += process.memory_full_info().pss / MB
            else:
                total += resident_mb(process)
    return total


def available_mb() -> float:
    """What a new process can take, in a container too."""
    return min(psutil.virtual_memory().available, free_bytes()) / MB


class HighWater:
    """The kernel's record of this process's peak, and its finished children's, from now on.

    It catches the spikes that sampling misses.
    """

    def __init__(self) -> None:
        with suppress(OSError):
            Path("/proc/self/clear_refs").write_text("5")
        self.before_mb = resident_mb()
        self._earlier_children = _reported_peak_mb(children=True)

    def peak_mb(self) -> float:
        children = _reported_peak_mb(children=True)
        new_children = children if children > self._earlier_children else 0
        return max(self.before_mb, _own_peak_mb(), new_children)


def _own_peak_mb() -> float:
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset / MB
    if sys.platform != "linux":
        return _reported_peak_mb(children=False)
    # Not ru_maxrss, which on Linux starts at the parent's peak.
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(peak[1]) / 1024 if peak else resident_mb()


def _reported_peak_mb(*, children: bool) -> float:
    if sys.platform == "win32":
        return 0
    import resource

    usage = resource.getrusage(resource.RUSAGE_CHILDREN if children else resource.RUSAGE_SELF)
    return usage.ru_maxrss / (MB if sys.platform == "darwin" else 1024)
