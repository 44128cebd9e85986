"""Where a data set comes from, and how to tell without reading it whether it has changed."""

import os
import pickle
import re
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, partial
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any

from hbench.contract import Dataset
from hbench.data.files import TextFile
from hbench.data.lines.folder import DESCRIPTIONS, LSHTC1_HIERARCHY, hierarchy_file, line_files
from hbench.data.lines.vector_sets import read_vector_set
from hbench.data.lines.vectors import holds_vectors
from hbench.data.tables.folder import table_files, taxonomy_files
from hbench.data.tables.labelled_lines import Lines, fasttext, form_of
from hbench.data.tables.reader import read_classes_alone, read_tables
from hbench.data.tables.rows import TYPED_SUFFIXES, kind_of
from hbench.data.tables.table import Table
from hbench.data.wos import read_wos, wos_files
from hbench.errors import UsageError

_CHOICES_FOR_VECTORS = ("encoding", "skip_bad_labels", "code_levels", "break_cycles")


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
    """Frames, a taxonomy alone, or a file or folder of tables, labelled lines, vectors or WOS."""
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
    """Those that are read, by role, and what reads them."""
    if table.source is None:
        return {}, partial(read_classes_alone, table)
    files = table_files(path) if path.is_dir() else {"train": path}
    if "train" in files or (files := line_files(path)):
        return _splits(path, files, table)
    if files := wos_files(path):
        refuse_choices(table, str(path), but=("encoding", "break_cycles"))
        return files, partial(read_wos, files, table.encoding)
    if tasks := sorted(file.parent for file in path.glob("Task*/test.txt")):
        raise UsageError(f"{path} holds LSHTC tasks. Name one, such as '{tasks[0]}'.")
    raise UsageError(
        f"{path} has no training split. A data set's folder holds train.csv and, optionally, "
        "validation.csv and test.csv."
    )


def _splits(
    path: Path, files: dict[str, Path], table: Table
) -> tuple[dict[str, Path], Callable[[], Dataset]]:
    """The training file's first lines tell a table from labelled lines and from vectors."""
    own = _own_taxonomy(path, table)
    hierarchy = hierarchy_file(path) if path.is_dir() and not table.taxonomy else None
    kind, sources = kind_of(files["train"]), dict[str, Any](files)
    if kind not in TYPED_SUFFIXES:
        texts = {role: TextFile(file, table.encoding) for role, file in files.items()}
        form = form_of(texts["train"].head, table)
        lshtc1 = kind == "txt" and hierarchy is not None and hierarchy.name == LSHTC1_HIERARCHY
        if form is not fasttext and (holds_vectors(texts["train"].head) or (lshtc1 and not form)):
            return _vectors(path, texts, table, hierarchy or own)
        sources = {role: Lines(file, form) for role, file in texts.items()}
        if form:
            table, own = replace(table, lists="sets"), own or hierarchy
    if not own:
        _check_taxonomy_choices(table)
    return files | ({"taxonomy": own} if own else {}), partial(read_tables, sources, table, own)


def _vectors(
    path: Path, texts: dict[str, TextFile], table: Table, hierarchy: Path | None
) -> tuple[dict[str, Path], Callable[[], Dataset]]:
    if not hierarchy:
        _check_taxonomy_choices(table)
    of_taxonomy = [choice for choice in table.choices() if choice.startswith("taxonomy")]
    refuse_choices(table, str(path), but=(*of_taxonomy, *_CHOICES_FOR_VECTORS))
    if (described := path / f"{DESCRIPTIONS}.txt").is_file():
        texts[DESCRIPTIONS] = TextFile(described, table.encoding)
    files = {role: text.path for role, text in texts.items()}
    files |= {"hierarchy": hierarchy} if hierarchy else {}
    return files, partial(read_vector_set, texts, table, hierarchy)


def _own_taxonomy(path: Path, table: Table) -> Path | None:
    own = taxonomy_files(path) if path.is_dir() and not table.taxonomy else []
    if len(own) > 1:
        raise UsageError(f"{path} has {own[0].name} and {own[1].name}. Pass --taxonomy.")
    return own[0] if own else None


def refuse_choices(table: Table, name: str, but: Container[str] = ()) -> None:
    if choices := [choice for choice in table.choices() if choice not in but]:
        raise UsageError(f"{name} is not a table, so {_option(choices[0])} does not apply to it.")


def _check_taxonomy_choices(table: Table) -> None:
    choices = [choice for choice in table.choices() if choice.startswith("taxonomy_")]
    if choices and not table.taxonomy:
        raise UsageError(f"{_option(choices[0])} needs a --taxonomy file.")


def _option(choice: str) -> str:
    return f"--{choice.replace('_', '-')}"
