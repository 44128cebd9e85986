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
from hbench.data.names import SEVERAL, Lookup, clean_name
from hbench.data.tables.labels import (
    Notation,
    RawLabel,
    as_list,
    check_single,
    find_notation,
    labels_in,
    prefixes,
    recut,
    settle_lists,
)
from hbench.data.tables.rows import kind_of
from hbench.data.tables.table import Table
from hbench.errors import UsageError
from hbench.taxonomy import Taxonomy

SKIPPED = -1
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
            raise bad_line(*self.places[self.numbers[label]], str(error)) from None


class Classes(NamedTuple):
    hierarchy: Hierarchy
    nodes: np.ndarray
    """Of each distinct label, or `SKIPPED`."""
    separator: str | None
    """That labels were cut at."""


def find_classes(
    labels: DistinctLabels, table: Table, of_paths: bool, own_taxonomy: Path | None
) -> Classes:
    """`of_paths` is whether the column's name says that a list in it is a path."""
    notation = find_notation(labels.numbers, table.separator, table.lists)
    if table.code_levels and not (table.taxonomy or own_taxonomy):
        notation = notation._replace(separator=table.separator)
    hierarchy = _hierarchy(labels, notation, table, own_taxonomy)
    lookup = Lookup(hierarchy.taxonomy) if hierarchy else None
    if not table.lists and (lookup or not of_paths):
        notation = settle_lists(labels.numbers, notation, lookup)

    paths: dict[RawLabel, names.Path] = {}
    cut = False
    for label in labels.numbers:
        # An id or a title may hold the separator, as `gid://shopify/...` does.
        if lookup and len(label) == 1 and isinstance(label[0], str) and lookup.matches(label[0]):
            paths[label] = (clean_name(label[0]),)
            continue
        with labels.blaming(label):
            if path := _only_label(label, notation, table):
                paths[label], cut = path, cut or len(path) > 1
    if hierarchy and lookup:
        nodes = _looked_up(labels, paths, lookup, table.skip_bad_labels, own_taxonomy)
    else:
        hierarchy, nodes = _own_tree(labels, paths, notation.separator)
    numbered = np.array([nodes.get(label, SKIPPED) for label in labels.numbers], np.int32)
    separator = notation.separator or notation.item_separator
    return Classes(hierarchy, numbered, separator if cut else None)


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


def _only_label(label: RawLabel, notation: Notation, table: Table) -> names.Path | None:
    found = labels_in(label, notation)
    if len(found) > 1:
        shown = str([Taxonomy.SEPARATOR.join(path) for path in found])[:200]
        mend = "" if table.lists else " If each list is the levels of one, pass --lists paths."
        raise ValueError(f"{shown} seems to be several labels. {SEVERAL}{mend}")
    if not found and not table.skip_bad_labels:
        raise ValueError(f"this row has no label. Label it or remove it; {_SKIP_MEND}")
    return found[0] if found else None


def _looked_up(
    labels: DistinctLabels,
    paths: dict[RawLabel, names.Path],
    lookup: Lookup,
    skip: bool,
    own_taxonomy: Path | None,
) -> dict[RawLabel, int]:
    nodes = {}
    for label, path in paths.items():
        with labels.blaming(label):
            if (node := lookup.find(path)) is not None:
                nodes[label] = node
            elif not skip:
                unasked = (
                    f" The taxonomy is the folder's {own_taxonomy.name}." if own_taxonomy else ""
                )
                raise ValueError(f"{lookup.unknown(path)}{unasked} {_SKIP_MEND}")
    return nodes


def _own_tree(
    labels: DistinctLabels, paths: dict[RawLabel, names.Path], separator: str | None
) -> tuple[Hierarchy, dict[RawLabel, int]]:
    typed = [label for label in paths if len(label) == 1 and isinstance(as_list(label[0]), str)]
    paths = paths | dict(zip(typed, recut([paths[t] for t in typed], separator), strict=True))
    taxonomy, known = Taxonomy.from_paths(paths.values()), prefixes(paths.values())
    for label, path in paths.items():
        with labels.blaming(label):
            check_single(path, known, one_cell=len(label) == 1)
    nodes = {label: taxonomy.node(path) for label, path in paths.items()}
    return Hierarchy(taxonomy, None, "", annotated=False), nodes
