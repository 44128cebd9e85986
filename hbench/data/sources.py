"""Where a data set comes from, and how to tell without reading it whether it has changed."""

import os
import pickle
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from hashlib import file_digest, sha256
from pathlib import Path

from hbench.contract import Dataset
from hbench.data.lshtc import lshtc_files, read_lshtc
from hbench.data.tables.reader import read_tables, table_files
from hbench.data.tables.table import Table
from hbench.data.wos import read_wos, wos_files
from hbench.errors import UsageError


@dataclass(frozen=True)
class Source:
    name: str
    revision: str
    """Changes whenever the content does."""
    load: Callable[[], Dataset]


def dataset_source(name: str, dataset: Dataset) -> Source:
    return Source(name, sha256(pickle.dumps(dataset)).hexdigest(), lambda: dataset)


def table_source(table: Table, name: str | None = None) -> Source:
    """Frames, a table file, or a folder of tables, of an LSHTC task or of Web of Science."""
    if not isinstance(table.source, str | os.PathLike):
        frames = table.source if isinstance(table.source, Mapping) else {"train": table.source}
        if "train" not in frames or not all(
            split in Dataset.SPLITS and hasattr(frame, "columns") for split, frame in frames.items()
        ):
            raise UsageError(
                "Give a name, a path, a frame, or a dict of frames with a 'train' key."
            )
        return dataset_source(name or "frame", read_tables(frames, table))

    path = Path(table.source).expanduser()
    try:
        files, read = _files(path, table)
        extra = [Path(table.taxonomy).expanduser()] if table.taxonomy else []
        revision = f"{list(files)} {table.choices()} {hash_files([*files.values(), *extra])}"
    except OSError as error:
        raise UsageError(f"Cannot read {error.filename}: {error.strerror}.") from None
    name = name or path_name(path)
    if files["train"].name == "validation.txt" and path.is_dir():
        name += " (trained on validation.txt)"
    return Source(name, revision, cache(lambda: read(files)))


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


def _files(
    path: Path, table: Table
) -> tuple[dict[str, Path], Callable[[dict[str, Path]], Dataset]]:
    files = table_files(path) if path.is_dir() else {"train": path}
    if "train" in files:
        return files, partial(read_tables, table=table)
    for find, read in ((lshtc_files, read_lshtc), (wos_files, read_wos)):
        if files := find(path):
            refuse_choices(table, str(path))
            return files, read
    if tasks := sorted(file.parent for file in path.glob("Task*/test.txt")):
        raise UsageError(f"{path} holds LSHTC tasks. Name one, such as '{tasks[0]}'.")
    raise UsageError(
        f"{path} has no training split. A data set's folder holds train.csv and, optionally, "
        "validation.csv and test.csv."
    )


def refuse_choices(table: Table, name: str) -> None:
    if choices := table.choices():
        raise UsageError(f"{name} is not a table, so --{next(iter(choices))} does not apply to it.")
