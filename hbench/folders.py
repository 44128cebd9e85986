"""Where hbench keeps its files."""

import os
from pathlib import Path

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
