"""From tables to a data set."""

from collections.abc import Mapping, Sequence
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from hbench.contract import Dataset, Split
from hbench.data.files import bad_line
from hbench.data.hierarchy import read_hierarchy
from hbench.data.hierarchy.listing import counted
from hbench.data.limits import MAX_CLASSES
from hbench.data.tables.classes import SKIPPED, DistinctLabels, find_classes
from hbench.data.tables.columns import is_row_id, label_columns, path_columns, text_columns
from hbench.data.tables.delimited import QUOTE_MEND
from hbench.data.tables.rows import TableRows, joined_text, open_table
from hbench.data.tables.table import Table
from hbench.errors import UsageError


def read_tables(
    sources: Mapping[str, Any], table: Table, own_taxonomy: Path | None = None
) -> Dataset:
    """`sources` has a file or a frame for each split. `own_taxonomy` is the one in their folder."""
    coded = bool(table.taxonomy or table.code_levels or own_taxonomy)

    def is_header(cells: list[str]) -> bool:
        return bool(text_columns(cells, table.text) and label_columns(cells, table.label, coded))

    labels, parts, readings = DistinctLabels(), {}, {}
    for split in sorted(sources, key=lambda split: split != "train"):
        opened = open_table(sources[split], table, is_header)
        columns = _columns(opened, table, coded)
        readings[split] = [[opened.header[column].strip() for column in each] for each in columns]
        if len({str(reading[0]).casefold() for reading in readings.values()}) > 1:
            differ = f"{opened.name} has the text columns {readings[split][0]}"
            raise UsageError(f"{differ}, unlike train's {readings['train'][0]}. Pass --text.")
        parts[split] = _read_rows(opened, *columns, labels)

    text_names, label_names = readings["train"]
    classes = find_classes(labels, table, bool(path_columns(label_names)), own_taxonomy)
    splits = {name: _labelled(name, *part, classes.nodes) for name, part in parts.items()}
    note = f"text from {_listed(text_names)}; labels from {_listed(label_names)}"
    if classes.separator and len(label_names) == 1:
        note += f", cut at {classes.separator.strip()!r}"
    if skipped := sum(len(parts[name][0]) - len(split) for name, split in splits.items()):
        note += f"; {counted(skipped, 'row')} left out, with no label or an unknown one"
    taxonomy, descriptions, about, _ = classes.hierarchy
    return Dataset(taxonomy, splits, descriptions, tuple(text_names), f"{note}. {about}".strip())


def read_classes_alone(table: Table) -> Dataset:
    """A taxonomy as a data set whose train split is empty."""
    taxonomy, descriptions, about, _ = read_hierarchy(table, ())
    return Dataset(taxonomy, {"train": Split([], np.empty(0, np.int32))}, descriptions, note=about)


def _labelled(split: str, texts: list[str], numbers: list[int], nodes: np.ndarray) -> Split:
    labels = nodes[numbers]
    if not (kept := labels != SKIPPED).any():
        raise UsageError(f"No {split} row has a known label. Check --label and --taxonomy.")
    return Split(list(compress(texts, kept.tolist())), labels[kept])


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names))


def _columns(opened: TableRows, table: Table, coded: bool) -> tuple[list[int], list[int]]:
    header = opened.header
    labels, texts = label_columns(header, table.label, coded), text_columns(header, table.text)
    if not table.text:
        texts = [column for column in texts if column not in labels]
        others = [column for column, name in enumerate(header) if name and column not in labels]
        if not texts and labels and len(others) == 1 and not is_row_id(header[others[0]]):
            texts = others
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
    opened: TableRows, text_at: Sequence[int], label_at: Sequence[int], labels: DistinctLabels
) -> tuple[list[str], list[int]]:
    texts, numbers, several_lines = [], [], {}
    for line, cells in opened.using([*text_at, *label_at]):
        texts.append(joined_text(cells, text_at))
        numbers.append(labels.add(tuple([cells[column] for column in label_at]), opened.name, line))
        if numbers[-1] == MAX_CLASSES:
            cause = f"the limit is {MAX_CLASSES:,} classes. Check --label."
            raise bad_line(opened.name, line, cause)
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
