"""Where a data set comes from, and how to tell without reading it whether it has changed."""

import os
import pickle
import re
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any

from hbench.contract import Dataset
from hbench.data.lshtc import lshtc_files, read_lshtc
from hbench.data.tables.folder import table_files, taxonomy_files
from hbench.data.tables.reader import read_classes_alone, read_tables
from hbench.data.tables.table import Table
from hbench.data.wos import read_wos, wos_files
from hbench.errors import UsageError


@dataclass(frozen=True)
class Source:
    name: str
    revision: str
    """Changes whenever the content does."""
    load: Callable[[], Dataset]
    files: Mapping[str, Path] = field(default_factory=dict)
    """Those that it is read from, by split or other role."""


def dataset_source(name: str, dataset: Dataset) -> Source:
    return Source(name, sha256(pickle.dumps(dataset)).hexdigest(), lambda: dataset)


def table_source(table: Table, name: str | None = None) -> Source:
    """Frames, a table file, a taxonomy alone, or a folder of tables, of LSHTC or of WOS."""
    taxonomy = {"taxonomy": Path(table.taxonomy).expanduser()} if table.taxonomy else {}
    if not isinstance(table.source, str | os.PathLike) and (
        table.source is not None or not taxonomy
    ):
        return dataset_source(name or "frame", read_tables(_frames(table), table))

    path = taxonomy["taxonomy"] if table.source is None else Path(table.source).expanduser()
    name = name or path_name(path)
    try:
        files, read = _files(path, table)
        files |= taxonomy
        if any(file.is_fifo() for file in files.values()):  # Hashing would drain it.
            return dataset_source(name, read())
        revision = f"{list(files)} {table.choices()} {hash_files(files.values())}"
    except OSError as error:
        raise UsageError(f"Cannot read {error.filename}: {error.strerror}.") from None
    if path.is_dir() and files["train"].name == "validation.txt":
        name += " (trained on validation.txt)"
    return Source(name, revision, cache(read), files)


def _frames(table: Table) -> Mapping[str, Any]:
    frames = table.source if isinstance(table.source, Mapping) else {"train": table.source}
    if "train" not in frames or not all(
        split in Dataset.SPLITS and hasattr(frame, "columns") for split, frame in frames.items()
    ):
        raise UsageError("Give a name, a path, a frame, or a dict of frames with a 'train' key.")
    _check_taxonomy_choices(table)
    return frames


def path_name(path: Path) -> str:
    path = path.resolve()
    # Every LSHTC release names its task folders alike.
    task = re.match(r"Task\d(?=_)", path.name)
    return f"{path.parent.name}/{task[0]}" if task else path.name


def hash_files(paths: Iterable[Path]) -> str:
    digest = sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _files(path: Path, table: Table) -> tuple[dict[str, Path], Callable[[], Dataset]]:
    if table.source is None:
        return {}, partial(read_classes_alone, table)
    files = table_files(path) if path.is_dir() else {"train": path}
    if "train" in files:
        own = taxonomy_files(path) if path.is_dir() and not table.taxonomy else []
        if len(own) > 1:
            raise UsageError(f"{path} has {own[0].name} and {own[1].name}. Pass --taxonomy.")
        if own:
            return files | {"taxonomy": own[0]}, partial(read_tables, files, table, own[0])
        _check_taxonomy_choices(table)
        return dict(files), partial(read_tables, files, table)
    for find, read in ((lshtc_files, read_lshtc), (wos_files, read_wos)):
        if files := find(path):
            refuse_choices(table, str(path), but=("encoding", "break_cycles"))
            return files, partial(read, files, table.encoding)
    if tasks := sorted(file.parent for file in path.glob("Task*/test.txt")):
        raise UsageError(f"{path} holds LSHTC tasks. Name one, such as '{tasks[0]}'.")
    raise UsageError(
        f"{path} has no training split. A data set's folder holds train.csv and, optionally, "
        "validation.csv and test.csv."
    )


def refuse_choices(table: Table, name: str, but: Container[str] = ()) -> None:
    if choices := [choice for choice in table.choices() if choice not in but]:
        raise UsageError(f"{name} is not a table, so {_option(choices[0])} does not apply to it.")


def _check_taxonomy_choices(table: Table) -> None:
    choices = [choice for choice in table.choices() if choice.startswith("taxonomy_")]
    if choices and not table.taxonomy:
        raise UsageError(f"{_option(choices[0])} needs a --taxonomy file.")


def _option(choice: str) -> str:
    return f"--{choice.replace('_', '-')}"
