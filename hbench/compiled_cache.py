"""Where numba keeps compiled kernels.

It unpickles what it finds there, so the place is never HBENCH_CACHE, which others may write to.
"""

import os
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import platformdirs

_IN_PACKAGE = Path(__file__).parent / "kernels" / "__pycache__"


def numba_folder() -> Path | None:
    """The first place that can be written to, if there is one."""
    for folder in _places():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK):
                return folder
    return None


def numba_environment() -> dict[str, str]:
    """What tells numba of that place. Beside the source, it needs no telling."""
    folder = numba_folder()
    return {} if folder in (None, _IN_PACKAGE) else {"NUMBA_CACHE_DIR": str(folder)}


def _places() -> Iterator[Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen)
    yield _IN_PACKAGE
    yield platformdirs.user_cache_path("hbench") / "numba"
    with suppress(OSError, AttributeError):  # Windows has no getuid.
        folder = Path(tempfile.gettempdir(), f"hbench-numba-{os.getuid()}")
        folder.mkdir(0o700, exist_ok=True)
        found = folder.lstat()
        if found.st_uid == os.getuid() and not found.st_mode & 0o077:
            yield folder
