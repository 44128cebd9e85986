"""Finding a data set by name or path, and writing one out."""

import os
import sys
from collections.abc import Iterable
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path

from hbench.contract import Dataset
from hbench.data.cache import load_problem
from hbench.data.problem import Problem
from hbench.data.sources import Source, dataset_source, path_source
from hbench.errors import UsageError
from hbench.runs.catalog import Catalog, Offer

DatasetName = str | os.PathLike[str] | Dataset

DEFAULT_DATASET = "icd10"
SCORED_SPLITS = ("test", "validation")


def check_split(split: str) -> None:
    if split not in SCORED_SPLITS:
        raise UsageError(f"The split must be test or validation, not {split!r}.")


def check_classes(classes: int | None) -> None:
    if classes is not None and classes < 2:
        raise UsageError(f"--classes must be at least 2, not {classes}.")


def registered_names(datasets: Iterable[DatasetName]) -> list[str]:
    """Those that may be a plugin's. `./icd10` means a folder even though `icd10` is registered."""
    return [name for name in datasets if isinstance(name, str) and Path(name).name == name]


def find_source(dataset: DatasetName, catalog: Catalog | None = None) -> Source:
    if isinstance(dataset, Dataset):
        return dataset_source("dataset", dataset)
    path = Path(dataset).expanduser()
    if names := registered_names([dataset]):
        catalog = catalog or Catalog(names)
        if catalog.has("data set", path.name) or not (path.name and path.exists()):
            return _registered_source(catalog.find("data set", path.name))
    if not path.exists():
        raise UsageError(f"There is no file or folder {path}.")
    return path_source(path)


def find_problem(dataset: DatasetName, split: str, classes: int | None = None) -> Problem:
    check_split(split)
    check_classes(classes)
    return load_problem(find_source(dataset), split, classes)


def export_dataset(
    dataset: DatasetName, folder: str | os.PathLike[str], *, split: str = "test"
) -> list[Path]:
    """Write the training split and the scored split, in scoring order, for another program."""
    from hbench.data.export import write_splits  # Slow to import, and seldom needed.

    check_split(split)
    return write_splits(find_source(dataset).load(), split, Path(folder))


def _registered_source(offer: Offer) -> Source:
    @cache
    def load() -> Dataset:
        try:
            with redirect_stdout(sys.stderr):
                dataset = offer.plugin.registry("datasets")[offer.name]()
            if not isinstance(dataset, Dataset):
                raise TypeError(f"it returned {type(dataset).__name__}, not hbench.Dataset")
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise UsageError(f"{offer.name} of plugin {offer.plugin} failed: {cause}") from error
        return dataset

    if offer.revision is None:  # It may read anything, so only its content shows a change.
        return dataset_source(offer.name, load())
    return Source(offer.name, f"{offer.name} {offer.revision} {offer.source_hash}", load)
