"""Where a data set comes from, and how to tell without reading it whether it has changed."""

import pickle
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from hashlib import file_digest, sha256
from pathlib import Path

from hbench.contract import Dataset
from hbench.data.lshtc import lshtc_files, read_lshtc
from hbench.data.tables import read_tables, table_files
from hbench.errors import UsageError


@dataclass(frozen=True)
class Source:
    name: str
    revision: str
    """Changes whenever the content does."""
    load: Callable[[], Dataset]


def dataset_source(name: str, dataset: Dataset) -> Source:
    return Source(name, sha256(pickle.dumps(dataset)).hexdigest(), lambda: dataset)


def path_source(path: Path) -> Source:
    """A table, a folder of tables, or an LSHTC task folder."""
    name, read = path.resolve().name, read_tables
    try:
        files = table_files(path) if path.is_dir() else {"train": path}
        if not files and (files := lshtc_files(path)):
            read = read_lshtc
            # Every LSHTC release names its task folders alike.
            if task := re.match(r"Task\d(?=_)", name):
                name = f"{path.resolve().parent.name}/{task[0]}"
            if files["train"].name != "train.txt":
                name += f" (trained on {files['train'].name})"
        if "train" not in files:
            raise _no_training_split(path)
        revision = f"{read.__name__} {list(files)} {hash_files(files.values())}"
    except OSError as error:
        raise UsageError(f"Cannot read {error.filename}: {error.strerror}.") from None
    return Source(name, revision, cache(lambda: read(files)))


def hash_files(paths: Iterable[Path]) -> str:
    digest = sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _no_training_split(folder: Path) -> UsageError:
    if tasks := sorted(file.parent for file in folder.glob("*/train.txt")):
        return UsageError(f"{folder} holds LSHTC tasks. Name one, such as '{tasks[0]}'.")
    return UsageError(
        f"{folder} has no training split. A data set's folder holds train.csv and, optionally, "
        "validation.csv and test.csv."
    )
