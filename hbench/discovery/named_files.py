"""Hashes of the files and folders that parameters name, on which a score depends as on code."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from hashlib import file_digest, sha256
from itertools import islice
from pathlib import Path
from typing import Any

from hbench.discovery.parameters import Signature

_MOST_READ_FILES = 1_000
_MOST_READ_BYTES = 2**32
_MOST_LISTED_FILES = 100_000


def named_file_hashes(signature: Signature, params: Mapping[str, Any]) -> list[str]:
    """One for each value, given or default, that is the path of something."""
    values = {name: each.get("default") for name, each in signature.items()} | dict(params)
    texts = _texts([v for name, v in values.items() if "choices" not in signature.get(name, {})])
    hashes = []
    for text in texts:
        if any(map(str.isalnum, text)):  # "/" and "." are far more often separators.
            with suppress(OSError, ValueError, RuntimeError):
                path = Path(text).expanduser()
                if path.is_file():
                    hashes.append(_file_hash(path))
                elif path.is_dir():
                    hashes.append(_folder_hash(path))
    return hashes


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def _file_hash(file: Path) -> str:
    stat = file.stat()
    return _content_hash(file.absolute(), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)


@lru_cache(maxsize=4 * _MOST_READ_FILES)  # Every point of a grid names the same files.
def _content_hash(file: Path, *stamp: int) -> str:
    with file.open("rb") as opened:
        return file_digest(opened, "sha256").hexdigest()


def _folder_hash(folder: Path) -> str:
    """By contents, so that copies agree; or where reading is too slow, by sizes and times."""
    stats = {file: file.stat() for file in islice(_files(folder), _MOST_LISTED_FILES)}
    size = sum(stat.st_size for stat in stats.values())
    read = len(stats) <= _MOST_READ_FILES and size <= _MOST_READ_BYTES
    facts = [
        (
            file.relative_to(folder).parts,
            _file_hash(file) if read and os.access(file, os.R_OK) else (s.st_size, s.st_mtime_ns),
        )
        for file, s in stats.items()
    ]
    return sha256(ascii(facts).encode()).hexdigest()


def _files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__pycache__")))
        yield from filter(Path.is_file, (Path(parent, name) for name in sorted(names)))
