"""Listing, auditing, naming, fetching and exporting data sets."""

import os
from dataclasses import replace
from pathlib import Path

from hbench.api.sources import DatasetName, as_table, check_split, find_source
from hbench.contract import Dataset
from hbench.data import downloads, registry
from hbench.data.audit import audit
from hbench.data.export import write_dataset
from hbench.data.sources import table_source
from hbench.data.splits import all_splits
from hbench.data.tables.table import Table
from hbench.discovery.catalog import Catalog
from hbench.errors import UsageError, suggestion
from hbench.records import Audit
from hbench.views.progress import Reporter

Location = str | os.PathLike[str]


def list_datasets() -> dict[str, str]:
    """Each name that `--dataset` takes, or will take once fetched, with where it comes from."""
    offers = Catalog([], everything=True).usable("data set")
    found = {offer.name: f"{offer.plugin.package} {offer.plugin.version}" for offer in offers}
    found |= {name: f"not fetched: {origin}" for name, origin in downloads.ORIGINS.items()}
    tables = {name: registry.recall(name) for name in registry.remembered_names()}
    return dict(sorted((found | {name: t.source for name, t in tables.items() if t}).items()))


def load_dataset(dataset: DatasetName) -> Dataset:
    """As it is given, without the splits that hbench would make."""
    return find_source(dataset).load()


def audit_dataset(dataset: DatasetName) -> Audit:
    """Sizes, the tree, and whatever would distort a score."""
    source = find_source(dataset)
    loaded = source.load()
    return audit(source.name, loaded.note, loaded.taxonomy, all_splits(loaded))


def add_dataset(name: str, dataset: Location | Table) -> Audit:
    """Remember a path, and how to read it, under a name. The files stay where they are."""
    table = as_table(dataset)
    if not isinstance(table.source, str | os.PathLike):
        raise UsageError("Only a file or a folder can be added. Save the frame first.")
    if Catalog([name]).has("data set", name) or downloads.standard_of(name):
        raise UsageError(f"{name} is the name of a standard data set. Choose another.")
    if (known := registry.recall(name)) and Path(known.source) != Path(table.source).resolve():
        raise UsageError(
            f"{name} already means {known.source}. Run `hbench datasets remove {name}`."
        )
    found = audit_dataset(replace(table, source=Path(table.source)))
    registry.remember(name, table)
    return replace(found, name=name)


def remove_dataset(name: str) -> None:
    """Forget a name. Its files and its runs stay."""
    registry.forget(name)


def fetch_dataset(name: str, download: Location | None = None) -> list[str]:
    """Register a standard set from your own `download`, or download dbpedia. Returns the names."""
    if name not in downloads.ORIGINS:
        known = ", ".join(downloads.ORIGINS)
        hint = suggestion(name, downloads.ORIGINS)
        raise UsageError(f"There is no standard set {name!r}.{hint} There are {known}.")
    if download is None:
        if name != "dbpedia":
            raise UsageError(f"{name} cannot be downloaded for you. {downloads.how_to_get(name)}")
        with Reporter().working("Downloading") as watch:
            downloads.download_dbpedia(watch)
        return [name]
    if not (path := Path(download).expanduser()).exists():
        raise UsageError(f"There is no file or folder {path}.")
    tables = {each: Table(folder) for each, folder in downloads.locate(name, path).items()}
    for table in tables.values():
        table_source(table)  # Refuses a folder that lacks a file, before any name is taken.
    for each, table in tables.items():
        registry.remember(each, table)
    return sorted(tables)


def export_dataset(dataset: DatasetName, folder: Location, *, split: str = "test") -> list[Path]:
    """Write the splits, in scoring order, and the taxonomy.

    `split="validation"` carves that split from train if the data set lacks it.
    """
    check_split(split)
    loaded = find_source(dataset).load()
    splits = all_splits(loaded, with_validation=split == "validation")
    return write_dataset(loaded, splits, Path(folder).expanduser())
