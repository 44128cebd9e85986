"""Where hbench keeps its files."""

import os
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import platformdirs


def cache_folder() -> Path:
    """What can be built or downloaded again."""
    return _moved("HBENCH_CACHE") or platformdirs.user_cache_path("hbench")


def home_folder() -> Path:
    """The names that the user has given to data sets, and their unpacked downloads."""
    return _moved("HBENCH_HOME") or platformdirs.user_data_path("hbench")


def _moved(variable: str) -> Path | None:
    folder = os.environ.get(variable)
    return Path(folder).expanduser().absolute() if folder else None


def is_zip_with(path: Path, member: str) -> bool:
    """How hbench knows a file of its own, which it may write over."""
    with suppress(BadZipFile, OSError), ZipFile(path) as archive:
        return member in archive.namelist()
    return False
