"""Which files of a folder of line formats are its splits and its hierarchy."""

import re
from pathlib import Path

from hbench.contract import Dataset
from hbench.errors import UsageError

LSHTC1_HIERARCHY = "cat_hier.txt"
LSHTC_HIERARCHIES = LSHTC1_HIERARCHY, "hierarchy.txt"
DESCRIPTIONS = "classDescr"
"""The role, and the stem, of LSHTC1's vectors that describe classes."""

_SPLIT_FILE = re.compile(
    r"(?:.*[ ._-])?(train|validation|valid|val|dev|test)(?:\.(?:txt|svm|libsvm))?(?:\.gz|\.bz2)?"
)


def line_files(folder: Path) -> dict[str, Path]:
    """Such as `train.txt`, `eurlex_train.txt` or `cooking.train`."""
    found: dict[str, list[Path]] = {}
    for path in sorted(folder.iterdir()):
        if (
            path.is_file()
            and path.name[0] != "."
            and (named := _SPLIT_FILE.fullmatch(path.name.lower()))
        ):
            found.setdefault(named[1] if named[1] in Dataset.SPLITS else "validation", []).append(
                path
            )
    files = {}
    for split, paths in found.items():
        if (plain := folder / f"{split}.txt") not in paths and len(paths) > 1:
            both = f"{paths[0].name} and {paths[1].name}"
            raise UsageError(f"{folder} has two {split} files, {both}. Keep one.")
        files[split] = plain if plain in paths else paths[0]
    if files and "train" not in files:  # Two of LSHTC1's small tasks come so.
        if not all(files.get(split) == folder / f"{split}.txt" for split in ("validation", "test")):
            raise UsageError(f"{folder} has no train.txt, so there is nothing to learn from.")
        files["train"] = files.pop("validation")
    return files


def hierarchy_file(folder: Path) -> Path | None:
    """LSHTC1 keeps its own beside the tasks' folders."""
    places = (
        *(folder / name for name in LSHTC_HIERARCHIES),
        folder.resolve().parent / LSHTC1_HIERARCHY,
    )
    return next((file for file in places if file.is_file()), None)
