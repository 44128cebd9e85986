"""From tables to a data set."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from hbench.contract import Dataset, Split
from hbench.data.files import bad_line
from hbench.data.hierarchy import read_taxonomy
from hbench.data.limits import MAX_CLASSES
from hbench.data.names import Lookup
from hbench.data.tables.columns import label_columns, text_columns
from hbench.data.tables.delimited import QUOTE_MEND
from hbench.data.tables.labels import RawLabel, check_single, guess_separator, path_of
from hbench.data.tables.rows import SUFFIXES, TableRows, joined_text, open_table
from hbench.data.tables.table import Table
from hbench.errors import UsageError
from hbench.taxonomy import Taxonomy

_SPLIT_FILE = re.compile(
    rf"(?:.*[ _-])?(train|validation|valid|val|dev|test)\.(?:{'|'.join(SUFFIXES)})(?:\.gz)?"
)


@dataclass
class _Labels:
    """The distinct labels of all the splits, numbered, with where each first appears."""

    numbers: dict[RawLabel, int] = field(default_factory=dict)
    places: list[tuple[str, int]] = field(default_factory=list)

    def add(self, label: RawLabel, file: str, line: int) -> int:
        number = self.numbers.setdefault(label, len(self.numbers))
        if number == len(self.places):
            if number == MAX_CLASSES:
                raise bad_line(file, line, f"the limit is {MAX_CLASSES:,} classes. Check --label.")
            self.places.append((file, line))
        return number

    @contextmanager
    def blaming(self, number: int) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise bad_line(*self.places[number], str(error)) from None


def table_files(folder: Path) -> dict[str, Path]:
    """The folder's tables by split."""
    files: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        hidden = path.name.startswith((".", "~$"))
        if not hidden and (named := _SPLIT_FILE.fullmatch(path.name.lower())):
            split = named[1] if named[1] in Dataset.SPLITS else "validation"
            if files.setdefault(split, path) != path:
                both = f"{files[split].name} and {path.name}"
                raise UsageError(f"{folder} has two {split} tables, {both}. Keep one.")
    return files


def read_tables(sources: Mapping[str, Any], table: Table) -> Dataset:
    """`sources` has a file or a frame for each split."""

    def is_header(cells: list[str]) -> bool:
        return bool(text_columns(cells, table.text) and label_columns(cells, table.label))

    labels, parts, readings = _Labels(), {}, {}
    for split in sorted(sources, key=lambda split: split != "train"):
        opened = open_table(sources[split], table, is_header)
        columns = _columns(opened, table)
        readings[split] = [[opened.header[column].strip() for column in each] for each in columns]
        if len({str(reading[0]).casefold() for reading in readings.values()}) > 1:
            differ = f"{opened.name} has the text columns {readings[split][0]}"
            raise UsageError(f"{differ}, unlike train's {readings['train'][0]}. Pass --text.")
        parts[split] = _read_rows(opened, *columns, labels)

    separator = table.separator or guess_separator(labels.numbers)
    taxonomy, nodes = _tree(labels, separator, table)
    splits = {split: Split(texts, nodes[numbers]) for split, (texts, numbers) in parts.items()}
    texts, levels = (", ".join(map(repr, names)) for names in readings["train"])
    cut = f", cut at {separator.strip()!r}" if separator and len(readings["train"][1]) == 1 else ""
    note = f"text from {texts}; labels from {levels}{cut}."
    return Dataset(taxonomy, splits, text_columns=tuple(readings["train"][0]), note=note)


def _columns(opened: TableRows, table: Table) -> tuple[list[int], list[int]]:
    header = opened.header
    labels, texts = label_columns(header, table.label), text_columns(header, table.text)
    if not table.text:
        texts = [column for column in texts if column not in labels]
        others = [column for column, name in enumerate(header) if name and column not in labels]
        texts = texts or (others if labels and len(others) == 1 else [])
    if shared := set(texts) & set(labels):
        raise UsageError(
            f"{header[shared.pop()]!r} cannot be both text and label: scores would lie."
        )
    if texts and labels:
        return texts, labels
    mends = [] if texts else ["--text COLUMN for each one to read"]
    mends += [] if labels else ["--label COLUMN for the path, or for each level from the top down"]
    listed = ", ".join(repr(name[:40]) for name in header[:40])
    raise UsageError(f"{opened.name} has the columns {listed}. Pass {', and '.join(mends)}.")


def _read_rows(
    opened: TableRows, text_at: Sequence[int], label_at: Sequence[int], labels: _Labels
) -> tuple[list[str], list[int]]:
    texts, numbers, several_lines = [], [], {}
    for line, cells in opened.rows:
        texts.append(joined_text(cells, text_at))
        numbers.append(labels.add(tuple([cells[column] for column in label_at]), opened.name, line))
        if opened.delimiter and "\n" in (whole := opened.delimiter.join(map(str, cells))):
            rows = [text.split(opened.delimiter) for text in whole.split("\n") if text]
            if len(rows) > 1 and all(len(row) >= len(cells) for row in rows):
                several_lines[line] = rows
    if not texts:
        raise UsageError(f"{opened.name} has a header and no rows.")
    # Two stray quotes can pair up into a cell, each of whose lines is a labelled row.
    for line, rows in several_lines.items():
        if all(tuple(row[column] for column in label_at) in labels.numbers for row in rows):
            cause = f"a quote opens here and swallows {len(rows) - 1} more of the rows."
            raise bad_line(opened.name, line, f"{cause} {QUOTE_MEND}")
    return texts, numbers


def _tree(labels: _Labels, separator: str | None, table: Table) -> tuple[Taxonomy, np.ndarray]:
    """The taxonomy, and the node of each distinct label."""
    paths, nodes = [], []
    for label, number in labels.numbers.items():
        with labels.blaming(number):
            paths.append(path_of(label, separator))
    if table.taxonomy:
        names = {path[-1] for path in paths}
        taxonomy = read_taxonomy(Path(table.taxonomy).expanduser(), names, table.encoding)
        lookup = Lookup(taxonomy)
    else:
        taxonomy = Taxonomy.from_paths(paths)
        known = {path[:depth] for path in paths for depth in range(1, len(path) + 1)}
    for (label, number), path in zip(labels.numbers.items(), paths, strict=True):
        with labels.blaming(number):
            if table.taxonomy:
                whole = len(label) == 1 and lookup.matches(str(label[0]))
                nodes.append(lookup.node(str(label[0]) if whole else " > ".join(path)))
            else:
                check_single(path, known, one_cell=len(label) == 1)
                nodes.append(taxonomy.node(path))
    return taxonomy, np.array(nodes, np.int32)
