"""What the cache folder holds, and keeping it within its limit."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hbench.errors import UsageError
from hbench.folders import cache_folder

_DEFAULT_LIMIT_MB = 20_000
_CONTENTS = {
    "problems": "Data sets, split and counted",
    "vectors": "Embeddings and fitted vectorisers",
    "dbpedia": "The DBPedia download",
    "offers": "What the bundled plugins register",
    "numba": "Compiled kernels",
}
_GROWING = ("problems", "vectors")
"""These have a folder for each entry, named by its hash."""
_USER_PREFIX = ".used-by-"


@dataclass(frozen=True)
class CacheUse:
    name: str
    holds: str
    entries: int
    size_bytes: int


def limit_mb() -> float:
    given = os.environ.get("HBENCH_CACHE_MB") or _DEFAULT_LIMIT_MB
    with suppress(ValueError):
        if float(given) >= 0:
            return float(given)
    raise UsageError(f"HBENCH_CACHE_MB must be a number of megabytes, not {given!r}.")


def mark_in_use(entry: Path) -> None:
    """It stays for as long as this process lives, and then counts as recently used."""
    with suppress(OSError):
        (entry / f"{_USER_PREFIX}{os.getpid()}").touch()
        for marker in _markers(entry, living=False):
            marker.unlink()


def trim() -> None:
    """Remove the entries that were used longest ago, until the others fit the limit."""
    sizes = {entry: _size(entry) for name in _GROWING for entry in _entries(name)}
    excess = sum(sizes.values()) - limit_mb() * 2**20
    for entry in sorted(sizes, key=_last_use):
        if excess > 0 and _remove(entry):
            excess -= sizes[entry]


def cache_use() -> list[CacheUse]:
    """How much each part of the cache holds."""
    found = {name: _entries(name) for name in _CONTENTS}
    return [
        CacheUse(name, _CONTENTS[name], len(entries), sum(map(_size, entries)))
        for name, entries in found.items()
    ]


def clear_cache(*names: str) -> int:
    """Empty these parts, or all, but for what a running command uses. Returns the bytes freed."""
    if unknown := [name for name in names if name not in _CONTENTS]:
        raise UsageError(f"The cache has no part {unknown[0]!r}. It has {', '.join(_CONTENTS)}.")
    sizes = {entry: _size(entry) for name in names or _CONTENTS for entry in _entries(name)}
    return sum(size for entry, size in sizes.items() if _remove(entry, own_too=True))


def _entries(name: str) -> list[Path]:
    folder = cache_folder() / name
    if name not in _GROWING:
        return [folder] if folder.is_dir() else []
    return [entry for entry in folder.glob("*") if re.fullmatch("[0-9a-f]{32}", entry.name)]


def _remove(entry: Path, own_too: bool = False) -> bool:
    users = {marker.name for marker in _markers(entry, living=True)}
    if users - ({f"{_USER_PREFIX}{os.getpid()}"} if own_too else set()):
        return False
    shutil.rmtree(entry, ignore_errors=True)
    return not entry.exists()


def _markers(entry: Path, living: bool) -> Iterator[Path]:
    import psutil  # Most commands never touch the cache.

    for marker in entry.glob(f"{_USER_PREFIX}[0-9]*"):
        if psutil.pid_exists(int(marker.name.removeprefix(_USER_PREFIX))) == living:
            yield marker


def _stats(entry: Path) -> Iterator[os.stat_result]:
    with suppress(OSError):  # Another process may be removing it.
        yield from (file.stat() for file in entry.rglob("*") if file.is_file())


def _size(entry: Path) -> int:
    return sum(stat.st_size for stat in _stats(entry))


def _last_use(entry: Path) -> float:
    return max((stat.st_mtime for stat in _stats(entry)), default=0)
