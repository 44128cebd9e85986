"""From the labels of a table's rows to a taxonomy, and each label's node in it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hbench.data import names
from hbench.data.files import bad_line
from hbench.data.hierarchy import read_hierarchy, taxonomy_lines
from hbench.data.hierarchy.graph import Hierarchy
from hbench.data.limits import MAX_CLASSES
from hbench.data.names import Lookup, clean_name
from hbench.data.tables.joined import find_joined
from hbench.data.tables.labels import (
    Notation,
    RawLabel,
    Unsettled,
    as_list,
    find_notation,
    labels_in,
    recut,
    settle_lists,
)
from hbench.data.tables.rows import kind_of
from hbench.data.tables.table import Table
from hbench.errors import UsageError
from hbench.taxonomy import Taxonomy

Paths = dict[RawLabel, list[names.Path]]

_SKIP_MEND = "--skip-bad-labels leaves out such rows."


@dataclass
class DistinctLabels:
    """The labels of all the splits, numbered, with where each first appears."""

    numbers: dict[RawLabel, int] = field(default_factory=dict)
    places: list[tuple[str, int]] = field(default_factory=list)

    def add(self, label: RawLabel, file: str, line: int) -> int:
        number = self.numbers.setdefault(label, len(self.numbers))
        if number == len(self.places):
            self.places.append((file, line))
        return number

    @contextmanager
    def blaming(self, label: RawLabel) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise self.error(label, str(error)) from None

    def error(self, label: RawLabel, cause: str) -> UsageError:
        return bad_line(*self.places[self.numbers[label]], cause)


class Classes(NamedTuple):
    hierarchy: Hierarchy
    nodes: list[list[int]]
    """Of each distinct label cell."""
    kept: np.ndarray
    """For each, whether its rows stay."""
    note: str
    """How the cells were read."""


def find_classes(
    labels: DistinctLabels, table: Table, of_paths: bool, own_taxonomy: Path | None
) -> Classes:
    """`of_paths` is whether the column's name says that a list in it is a path."""
    notation = find_notation(labels.numbers, table)
    if table.code_levels and not (table.taxonomy or own_taxonomy):
        # Codes give their own levels, so a list of them is a set and a slash is a part of one.
        arrow = notation.separator if notation.separator == Taxonomy.SEPARATOR else None
        notation = notation._replace(
            separator=table.separator or arrow, sets=table.lists != "paths"
        )
        table = replace(table, lists=table.lists or "sets")
    hierarchy = _hierarchy(labels, notation, table, own_taxonomy)
    lookup = Lookup(hierarchy.taxonomy) if hierarchy else None
    if not table.lists and (lookup or not of_paths):
        notation = _settled(labels, notation, lookup)

    paths = _paths(labels, notation, lookup)
    if hierarchy and lookup:
        nodes = _looked_up(labels, paths, lookup, table.skip_bad_labels, own_taxonomy)
    else:
        hierarchy, nodes = _own_tree(labels, paths, notation, check=table.lists != "paths")
    of_sets = notation.sets and any(len(each) > 1 for each in paths.values())
    kept = []
    for label, found in paths.items():
        # Among sets, `[]` says that no label applies. A blank cell says nothing.
        meant = found or (of_sets and as_list(label[0]) == ())
        if not meant and not table.skip_bad_labels:
            raise labels.error(label, f"this row has no label. Label it or remove it; {_SKIP_MEND}")
        kept.append(
            all(path in nodes for path in found) and bool(found or not table.skip_bad_labels)
        )
    sets = [[nodes[path] for path in found if path in nodes] for found in paths.values()]
    return Classes(hierarchy, sets, np.array(kept), _note(paths, notation, hierarchy, lookup))


def _settled(labels: DistinctLabels, notation: Notation, lookup: Lookup | None) -> Notation:
    try:
        return settle_lists(labels.numbers, notation, lookup)
    except Unsettled as unsettled:
        [label] = unsettled.args
        cause = (
            f"{str(list(as_list(label[0])))[:200]} could be several labels or the levels of one."
        )
        raise labels.error(label, f"{cause} Pass --lists sets or --lists paths.") from None


def _paths(labels: DistinctLabels, notation: Notation, lookup: Lookup | None) -> Paths:
    paths: Paths = {}
    for label in labels.numbers:
        # An id or a title may hold the separator, as `gid://shopify/...` does.
        if lookup and len(label) == 1 and isinstance(label[0], str):
            mark = notation.label_separator
            parts = [label[0]] if lookup.matches(label[0]) or not mark else label[0].split(mark)
            if all(map(lookup.matches, parts)):
                paths[label] = [(clean_name(part),) for part in parts]
                continue
        with labels.blaming(label):
            paths[label] = labels_in(label, notation)
    return paths


def _note(paths: Paths, notation: Notation, hierarchy: Hierarchy, lookup: Lookup | None) -> str:
    notes = ""
    if any(len(found) > 1 for found in paths.values()):
        notes += (
            f", several to a cell, parted by {notation.label_separator!r}"
            if notation.label_separator
            else ", as sets"
        )
    cut = any(len(label) == 1 and len(path) > 1 for label, found in paths.items() for path in found)
    if cut and (separator := notation.separator or notation.item_separator):
        notes += f", cut at {separator.strip()!r}"
    marked = (name for name in hierarchy.taxonomy.names if ";" in name or "|" in name)
    if not lookup and (name := next(marked, None)):
        notes += f", with {name[:60]!r} as one class (--label-separator would cut it)"
    return notes


def _hierarchy(
    labels: DistinctLabels, notation: Notation, table: Table, own_taxonomy: Path | None
) -> Hierarchy | None:
    """None if the labels give the tree themselves.

    A folder's own file is passed over if all that it adds is categories that no label uses.
    """
    if not (table.taxonomy or table.code_levels or own_taxonomy):
        return None
    paths: set[names.Path] = set()
    for label in labels.numbers:
        with suppress(ValueError):
            paths.update(labels_in(label, notation))
    used = {path[-1] for path in paths}
    if table.taxonomy or not own_taxonomy:
        if not table.taxonomy and (deep := [path for path in paths if len(path) > 1]):
            example = Taxonomy.SEPARATOR.join(min(deep))
            raise UsageError(f"--code-levels needs codes, and the label {example!r} is a path.")
        return read_hierarchy(table, used)

    named = table.code_levels or table.taxonomy_column
    if not named and _lists_each_label(own_taxonomy, labels, table):
        return None
    hierarchy = read_hierarchy(replace(table, taxonomy=own_taxonomy), used)
    tree = hierarchy.taxonomy
    if named or hierarchy.annotated or not tree.is_tree:
        return hierarchy
    return None if all(_is_path(tree, path) for path in paths) else hierarchy


def _lists_each_label(file: Path, labels: DistinctLabels, table: Table) -> bool:
    """As the taxonomy.txt of `datasets export` does, whatever its names look like."""
    if kind_of(file) != "txt":
        return False
    lines = {line.rstrip() for line in taxonomy_lines(file, table)}
    return all(len(label) == 1 and label[0] in lines for label in labels.numbers)


def _is_path(taxonomy: Taxonomy, path: names.Path) -> bool:
    with suppress(KeyError):
        return taxonomy.node(path) != Taxonomy.ROOT
    return False


def _first_uses(paths: Paths) -> dict[names.Path, RawLabel]:
    uses: dict[names.Path, RawLabel] = {}
    for label, found in paths.items():
        for path in found:
            uses.setdefault(path, label)
    return uses


def _looked_up(
    labels: DistinctLabels, paths: Paths, lookup: Lookup, skip: bool, own_taxonomy: Path | None
) -> dict[names.Path, int]:
    nodes = {}
    for path, label in _first_uses(paths).items():
        with labels.blaming(label):
            if (node := lookup.find(path)) is not None:
                nodes[path] = node
            elif not skip:
                unasked = (
                    f" The taxonomy is the folder's {own_taxonomy.name}." if own_taxonomy else ""
                )
                raise ValueError(f"{lookup.unknown(path)}{unasked} {_SKIP_MEND}")
    return nodes


def _own_tree(
    labels: DistinctLabels, paths: Paths, notation: Notation, check: bool
) -> tuple[Hierarchy, dict[names.Path, int]]:
    uses = _first_uses(paths)
    if len(uses) > MAX_CLASSES:
        raise UsageError(
            f"The labels are past the limit of {MAX_CLASSES:,} classes. Check --label."
        )
    typed = [
        p for p, label in uses.items() if len(label) == 1 and isinstance(as_list(label[0]), str)
    ]
    cut = {path: path for path in uses} | dict(
        zip(typed, recut(typed, notation.separator), strict=True)
    )
    if check and not (notation.sets or notation.label_separator):
        shown = {cut[path]: label for path, label in uses.items()}
        if joined := find_joined(shown, one_cell=all(len(label) == 1 for label in paths)):
            raise labels.error(shown[joined[0]], f"{joined[1]} If it is one, pass --lists paths.")
    taxonomy = Taxonomy.from_paths(cut.values())
    nodes = {path: taxonomy.node(whole) for path, whole in cut.items()}
    return Hierarchy(taxonomy, None, "", annotated=False), nodes
