"""The names that the user has given to data sets, each with its path and choices."""

import json
import os
import re
from dataclasses import replace
from pathlib import Path

from hbench.data.tables.table import Table
from hbench.errors import UsageError
from hbench.folders import home_folder
from hbench.output import replacing

_NAME = re.compile(r"\w[\w.-]{0,99}")


def remembered_names() -> list[str]:
    return sorted(file.stem for file in (home_folder() / "datasets").glob("*.json"))


def recall(name: str) -> Table | None:
    if name not in remembered_names():
        return None
    try:
        return Table(**json.loads(_file(name).read_bytes()))
    except (ValueError, TypeError, OSError):
        raise UsageError(f"{_file(name)} is damaged. Add the data set again.") from None


def remember(name: str, table: Table) -> None:
    if not _NAME.fullmatch(name):
        raise UsageError(f"{name!r} cannot be a name. Use letters, digits, '.', '_' and '-'.")
    if table.taxonomy:
        table = replace(table, taxonomy=_absolute(table.taxonomy))
    try:
        _file(name).parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"Cannot write {error.filename}. Set HBENCH_HOME.") from None
    with replacing(_file(name)) as file:
        json.dump({"source": _absolute(table.source), **table.choices()}, file, indent=2)


def forget(name: str) -> None:
    if name not in remembered_names():
        raise UsageError(f"No data set was added as {name!r}. See `hbench datasets list`.")
    _file(name).unlink()


def _absolute(path: str | os.PathLike[str]) -> str:
    return str(Path(path).expanduser().resolve())


def _file(name: str) -> Path:
    return home_folder() / "datasets" / f"{name}.json"
