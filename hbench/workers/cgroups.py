"""A container's limits, as Linux's control groups of either version give them."""

from collections.abc import Iterator
from contextlib import suppress
from math import inf
from pathlib import Path

_ROOT = Path("/sys/fs/cgroup")


def cpu_quota() -> float:
    """In cores."""
    quotas = [inf]
    for folder, version in _groups("cpu"):
        with suppress(OSError, ValueError):  # No limit reads "max" or -1.
            names = ["cpu.max"] if version == 2 else ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
            quota, period = map(int, " ".join((folder / n).read_text() for n in names).split())
            quotas.append(quota / period if quota > 0 else inf)
    return min(quotas)


def free_bytes() -> float:
    """What is left under the tightest limit on memory. Cached files can be given back."""
    free = [inf]
    for folder, version in _groups("memory"):
        limit, used = ("max", "anon") if version == 2 else ("limit_in_bytes", "total_rss")
        with suppress(OSError, ValueError, KeyError):
            figures = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
            free.append(int((folder / f"memory.{limit}").read_text()) - int(figures[used]))
    return min(free)


def _groups(controller: str) -> Iterator[tuple[Path, int]]:
    """This process's group and those above it. In a container, only the top one may be there."""
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                mount, version = (_ROOT / controller, 1) if controllers else (_ROOT, 2)
                own = Path(path.lstrip("/"))
                yield from ((mount / group, version) for group in (own, *own.parents))
