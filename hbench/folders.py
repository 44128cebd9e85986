"""Where hbench keeps what it can build again."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    moved = os.environ.get("HBENCH_CACHE")
    return Path(moved).expanduser().absolute() if moved else platformdirs.user_cache_path("hbench")
