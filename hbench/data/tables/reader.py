"""From tables to a data set."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from hbench.contract import Dataset, Split
from hbench.data.files import bad_line
from hbench.data.hierarchy import read_hierarchy
from hbench.data.hierarchy.listing import counted
from hbench.data.limits import MAX_CLASSES
from hbench.data.splits import merge_copies
from hbench.data.tables.classes import DistinctLabels, find_classes
from hbench.data.tables.columns import is_row_id, label_columns, path_columns, text_columns
from hbench.data.tables.delimited import QUOTE_MEND
from hbench.data.tables.flags import are_flags, as_lists, mostly_flags
from hbench.data.tables.labels import as_list
from hbench.data.tables.rows import TableRows, joined_text, open_table
from hbench.data.tables.table import Table
from hbench.errors import UsageError
from hbench.labels import matrix_of_sets, settled_labels

_NAMES_SHOWN = 40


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
        text_at, label_at, guessed = _columns(opened, table, coded)
        readings[split] = [[opened.header[c].strip() for c in each] for each in (text_at, label_at)]
        if len({str(reading[0]).casefold() for reading in readings.values()}) > 1:
            differ = f"{opened.name} has the text columns {readings[split][0]}"
            raise UsageError(f"{differ}, unlike train's {readings['train'][0]}. Pass --text.")
        parts[split] = _read_rows(opened, text_at, label_at, labels, table, guessed)
        if guessed:  # The other splits may have these columns in another order.
            table = replace(table, text=readings[split][0], label=readings[split][1])

    text_names, label_names = readings["train"]
    of_paths = bool(path_columns(label_names))
    note = f"text from {_listed(text_names)}; labels from {_listed(label_names)}"
    numbering = list(range(len(labels.numbers)))
    if (
        len(label_names) > 1
        and table.lists != "paths"
        and not of_paths
        and mostly_flags(labels.numbers)
    ):
        labels, numbering = as_lists(labels, label_names)
        table = replace(table, lists="sets")
    elif len(label_names) > 1 and (table.label_separator or table.lists == "sets"):
        raise UsageError("Several labels need one column, or a 0/1 column each. Check --label.")
    classes = find_classes(labels, table, of_paths, own_taxonomy)
    taxonomy, descriptions, about, _ = classes.hierarchy
    sets, kept = matrix_of_sets(classes.nodes, len(taxonomy))[numbering], classes.kept[numbering]
    splits = {name: _labelled(name, *part, sets, kept) for name, part in parts.items()}

    note += classes.note
    if skipped := sum(len(parts[name][0]) - len(split) for name, split in splits.items()):
        note += f"; {counted(skipped, 'row')} left out, with no label or an unknown one"
    if table.merge_copies:
        splits = {name: merge_copies(split, len(taxonomy)) for name, split in splits.items()}
        note += f"; copies merged into {counted(sum(map(len, splits.values())), 'document')}"
    settled = settled_labels({name: split.labels for name, split in splits.items()}, taxonomy)
    if any(settled[name].size < split.labels.size for name, split in splits.items()):
        note += "; ancestors dropped as implied"
    splits = {name: Split(split.documents, settled[name]) for name, split in splits.items()}
    return Dataset(taxonomy, splits, descriptions, tuple(text_names), f"{note}. {about}".strip())


def read_classes_alone(table: Table) -> Dataset:
    """A taxonomy as a data set whose train split is empty."""
    taxonomy, descriptions, about, _ = read_hierarchy(table, ())
    return Dataset(taxonomy, {"train": Split([], np.empty(0, np.int32))}, descriptions, note=about)


def _labelled(
    split: str, texts: list[str], numbers: list[int], sets: Any, kept: np.ndarray
) -> Split:
    """`sets` and `kept` have a row for each distinct label."""
    if not (stays := kept[numbers]).any():
        raise UsageError(f"No {split} row has a known label. Check --label and --taxonomy.")
    return Split(list(compress(texts, stays.tolist())), sets[np.array(numbers)[stays]])


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(repr(name[:40]) for name in names[:_NAMES_SHOWN]) + more


def _columns(opened: TableRows, table: Table, coded: bool) -> tuple[list[int], list[int], bool]:
    """Those of the text and of the label, and whether the latter had better be 0/1 columns."""
    header = opened.header
    labels, texts = label_columns(header, table.label, coded), text_columns(header, table.text)
    others = [
        c for c, name in enumerate(header) if name and c not in labels and not is_row_id(name)
    ]
    if not table.text:
        texts = [column for column in texts if column not in labels]
        if not texts and labels and len([name for name in header if name]) == len(labels) + 1:
            texts = others
    if shared := set(texts) & set(labels):
        raise UsageError(
            f"{header[shared.pop()]!r} cannot be both text and label: scores would lie."
        )
    if texts and labels:
        return texts, labels, False
    if texts and not table.label and len(flags := [c for c in others if c not in texts]) > 1:
        return texts, flags, True
    raise _asking(opened, not texts, not labels)


def _asking(opened: TableRows, text: bool, label: bool) -> UsageError:
    mends = ["--text COLUMN for each one to read"] * text
    mends += ["--label COLUMN for the path, or for each level from the top down"] * label
    return UsageError(
        f"{opened.name} has the columns {_listed(opened.header)}. Pass {', and '.join(mends)}."
    )


def _read_rows(
    opened: TableRows,
    text_at: Sequence[int],
    label_at: Sequence[int],
    labels: DistinctLabels,
    table: Table,
    only_flags: bool,
) -> tuple[list[str], list[int]]:
    texts, numbers, several_lines = [], [], {}
    for line, cells in opened.using([*text_at, *label_at]):
        texts.append(joined_text(cells, text_at))
        label = tuple([cells[column] for column in label_at])
        if only_flags and label not in labels.numbers and not are_flags(label):
            raise _asking(opened, text=False, label=True)
        numbers.append(labels.add(label, opened.name, line))
        # There may be more distinct sets than classes.
        if numbers[-1] == MAX_CLASSES and not (
            table.label_separator or are_flags(label) or isinstance(as_list(label[0]), tuple)
        ):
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
