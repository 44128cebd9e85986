"""Finding a data set by name, path or value."""

import os
import sys
from collections.abc import Iterable, Mapping
from contextlib import redirect_stdout
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from hbench.contract import Dataset
from hbench.data import DEFAULT_DATASET as DEFAULT_DATASET
from hbench.data import downloads, registry
from hbench.data.cache import load_problem
from hbench.data.problem import Problem
from hbench.data.sources import Source, dataset_source, refuse_choices, table_source
from hbench.data.tables.table import Table
from hbench.discovery.catalog import Catalog
from hbench.discovery.offers import Offer
from hbench.errors import UsageError
from hbench.views.progress import Reporter

DatasetName = Any
"""A name, a path, a `Table`, a `Dataset`, a pandas or polars frame, or a dict of frames."""

SCORED_SPLITS = ("test", "validation")


def check_split(split: str) -> None:
    if split not in SCORED_SPLITS:
        raise UsageError(f"The split must be test or validation, not {split!r}.")


def check_classes(classes: int | None) -> None:
    if classes is not None and classes < 2:
        raise UsageError(f"--classes must be at least 2, not {classes}.")


def as_table(dataset: DatasetName) -> Table:
    return dataset if isinstance(dataset, Table) else Table(dataset)


def listed(value: Any) -> list[Any]:
    """One value or several, as a list."""
    single = isinstance(value, str | Mapping) or hasattr(value, "columns")
    return list(value) if isinstance(value, Iterable) and not single else [value]


def bare_names(datasets: Iterable[DatasetName]) -> list[str]:
    """Those that may be registered. `./icd10` means a folder even though `icd10` is a name."""
    sources = (as_table(dataset).source for dataset in datasets)
    return [name for name in sources if isinstance(name, str) and Path(name).name == name]


def find_source(dataset: DatasetName, catalog: Catalog | None = None) -> Source:
    if isinstance(dataset, Dataset):
        return dataset_source("dataset", dataset)
    table = as_table(dataset)
    if table.source is None and not table.taxonomy:
        table = replace(table, source=DEFAULT_DATASET)
    exists = not isinstance(table.source, str | os.PathLike) or _exists(table.source)
    for name in bare_names([table]):
        if remembered := registry.recall(name):
            return table_source(replace(remembered, **table.choices()), name)
        if name == "dbpedia" and not exists:
            with Reporter().working("Downloading") as watch:
                return table_source(replace(table, source=downloads.download_dbpedia(watch)), name)
        if (standard := downloads.standard_of(name)) and not exists:
            raise UsageError(f"{name} is not here yet. {downloads.how_to_get(standard)}")
        if exists and Path(name).suffix:  # A file's name: no need to wait for the plugins.
            break
        catalog = catalog or Catalog([name])
        if catalog.has("data set", name) or not exists:
            offer = catalog.find("data set", name, also=registry.remembered_names())
            refuse_choices(table, name)
            return _plugin_source(offer)
    if not exists:
        raise UsageError(f"There is no file or folder {table.source}.")
    return table_source(table)


def find_problem(dataset: DatasetName, split: str, classes: int | None = None) -> Problem:
    check_split(split)
    check_classes(classes)
    return load_problem(find_source(dataset), split, classes)


def _exists(path: str | os.PathLike[str]) -> bool:
    return os.path.exists(os.path.expanduser(path))  # noqa: PTH110, PTH111 - Path("") would exist


def _plugin_source(offer: Offer) -> Source:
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
