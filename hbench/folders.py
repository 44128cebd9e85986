"""Where hbench keeps its files, and writing one without risk to what was there."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

import platformdirs

from hbench.errors import UsageError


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


@contextmanager
def replacing(path: Path, mode: str = "w") -> Iterator[IO[Any]]:
    """A file that takes the place of `path` only once it is whole."""
    special = path.exists() and not path.is_file()  # Such as /dev/null, which must stay.
    draft = path if special else path.with_name(f".{path.name}.{os.urandom(4).hex()}.part")
    options: dict[str, Any] = {} if "b" in mode else {"encoding": "utf-8", "newline": ""}
    try:
        with draft.open(mode, **options) as file:
            yield file
        if not special:
            draft.replace(path)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        if not special and draft.exists():
            draft.unlink()
