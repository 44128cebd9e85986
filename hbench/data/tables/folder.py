"""Which files of a folder are its splits and its taxonomy."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from hbench.contract import Dataset
from hbench.data.hierarchy import TAXONOMY_SUFFIXES
from hbench.data.tables.rows import LESSER_SUFFIXES, SUFFIXES, kind_of
from hbench.errors import UsageError

_SPLIT_FILE = re.compile(r"(?:.*[ _-])?(train|validation|valid|val|dev|test)\.\w+(?:\.gz)?")
# HiAGM spells one of its files wos.taxnomy.
_TAXONOMY_FILE = re.compile(
    rf"(?:.*[ _-])?taxonomy\.(?:{'|'.join(TAXONOMY_SUFFIXES)})(?:\.gz)?|.+\.taxo?nomy"
)


def table_files(folder: Path) -> dict[str, Path]:
    """The folder's tables by split."""
    files = _splits(folder, set(SUFFIXES) - set(LESSER_SUFFIXES))
    return files if "train" in files else _splits(folder, SUFFIXES)


def taxonomy_files(folder: Path) -> list[Path]:
    """A .txt file counts only if it is alone, since an export has a fuller one beside it."""
    files = [path for path, _ in _matching(folder, _TAXONOMY_FILE)]
    return [path for path in files if kind_of(path) != "txt"] or files


def _splits(folder: Path, suffixes: Collection[str]) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for path, named in _matching(folder, _SPLIT_FILE):
        split = named[1] if named[1] in Dataset.SPLITS else "validation"
        if kind_of(path) in suffixes and files.setdefault(split, path) != path:
            both = f"{files[split].name} and {path.name}"
            raise UsageError(f"{folder} has two {split} tables, {both}. Keep one.")
    return files


def _matching(folder: Path, pattern: re.Pattern[str]) -> Iterator[tuple[Path, re.Match[str]]]:
    for path in sorted(folder.iterdir()):
        hidden = path.name.startswith((".", "~$"))
        if not hidden and (named := pattern.fullmatch(path.name.lower())):
            yield path, named
