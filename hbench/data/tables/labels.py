"""From a table's label cells to paths. Each distinct label is looked at once."""

import ast
import json
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from hbench.data.limits import MAX_DEPTH
from hbench.data.names import Lookup, Path, clean_name, split_path
from hbench.data.tables.table import Table
from hbench.data.tables.typed import Cell, as_cell
from hbench.taxonomy import Taxonomy

RawLabel = tuple[Cell, ...]
"""A row's cell in each label column."""

_TIGHT_ARROW = re.compile(r" ?> ?(?=[^\W\d_])")
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")
_NUMPY_LIST = re.compile(rf"\[(?:(?:{_QUOTED.pattern})\s*+)++\]")
_FEW, _MOST = 0.1, 0.5


class Notation(NamedTuple):
    """How one column writes its labels."""

    separator: str | None
    """Between the names in a cell of text."""
    item_separator: str | None = None
    """Between the names in an item of a list."""
    sets: bool = False
    """Whether a list's items are labels. Otherwise they are the levels of one."""
    label_separator: str | None = None
    """Between the labels in a cell of text."""


class Unsettled(Exception):
    """Lists could be sets or paths. Its argument is a label that shows it."""


def guess_separator(labels: Collection[RawLabel]) -> str | None:
    """For one column. A slash counts if most labels have one, since names often hold slashes."""
    texts = [label[0] for label in labels if len(label) == 1 and isinstance(label[0], str)]
    if any(Taxonomy.SEPARATOR in clean_name(text) for text in texts):
        return Taxonomy.SEPARATOR
    counts = {mark: sum(mark in text for text in texts) for mark in (">>", ">", "::", "/")}
    return next((mark for mark, count in counts.items() if 2 * count >= len(texts) > 0), None)


def find_notation(labels: Collection[RawLabel], table: Table) -> Notation:
    """As far as the cells' form settles it. `settle_lists` looks at what they say."""
    listed = _lists(labels)
    items = {item for each in listed for item in each}
    in_items = table.separator
    if not in_items and any(all(Taxonomy.SEPARATOR in item for item in each) for each in listed):
        in_items = Taxonomy.SEPARATOR
    for mark in (">>", "--"):
        if not in_items and sum(mark in item for item in items) > _MOST * len(items):
            in_items = mark
    whole = any(isinstance(item, tuple) or (in_items and in_items in item) for item in items)
    texts = [label for label in labels if isinstance(as_list(label[0]), str)]
    if table.label_separator:
        texts = list(
            {(part,) for label in texts for part in str(label[0]).split(table.label_separator)}
        )
    sets = table.lists == "sets" if table.lists else whole
    return Notation(
        table.separator or guess_separator(texts), in_items, sets, table.label_separator
    )


def settle_lists(
    labels: Collection[RawLabel], notation: Notation, lookup: Lookup | None
) -> Notation:
    """Whether lists are sets or paths, by the taxonomy or else by how the names are used.

    In a tree, a top category's name is seldom found lower down, and no two names come both ways.
    Raises `Unsettled` where the signs are mixed.
    """
    if any(isinstance(item, tuple) for items in _lists(labels) for item in items):
        return notation
    lists = {names: label for label in labels if (names := _names(label))}
    longer = [names for names in lists if len(names) > 1]
    if lookup:
        if not (strays := [names for names in lists if not lookup.matches(names)]):
            return notation._replace(sets=False, item_separator=None)
        signs = [names for names in strays if all(map(lookup.matches, names))]
        # One list that is no path may be a slip.
        sets, paths = len(signs) > max(_FEW * len(longer), len(longer) > 1), not signs
    else:
        firsts = {names[0] for names in lists}
        signs = [names for names in longer if not firsts.isdisjoint(set(names[1:]) - {names[0]})]
        reordered = len({tuple(sorted(names)) for names in longer}) < len(longer)
        sets = len(signs) > _MOST * len(longer)
        paths = len(signs) <= _FEW * len(longer) and not reordered
    if notation.sets or not longer or paths:
        return notation
    if not sets:
        raise Unsettled(lists[(signs or longer)[0]])
    return notation._replace(sets=True)


def labels_in(label: RawLabel, notation: Notation) -> list[Path]:
    """A row's distinct labels, if any. Raises ValueError with the cause if one is not a path."""
    cell = as_list(label[0]) if len(label) == 1 else label
    if len(label) > 1:
        found = [checked_path(label)]
    elif isinstance(cell, str):
        parts = cell.split(notation.label_separator) if notation.label_separator else [cell]
        found = [_path(part, notation.separator) for part in parts]
    elif notation.sets:
        found = [_path(item, notation.item_separator) for item in cell]
    else:
        levels = (
            item if isinstance(item, tuple) else split_path(item, notation.item_separator)
            for item in cell
        )
        found = [checked_path([name for names in levels for name in names])]
    return list(dict.fromkeys(filter(None, found)))


@lru_cache(maxsize=2**17)  # A label of sets is met once in each set that holds it.
def _path(label: Cell, separator: str | None) -> Path:
    return checked_path(label if isinstance(label, tuple) else split_path(label, separator))


def checked_path(cells: Sequence[Any]) -> Path:
    """Clean names, without the empty levels at the end."""
    if any(isinstance(cell, tuple) for cell in cells):
        raise ValueError(f"{str(cells)[:100]} has a list where a name should be.")
    names = [clean_name(_name(cell)) for cell in cells]
    while names and not names[-1]:
        names.pop()
    if "" in names:
        raise ValueError(f"level {names.index('') + 1} is empty above {names[-1]!r}. Fill it in.")
    if len(names) > MAX_DEPTH:
        raise ValueError(f"this label has {len(names)} levels; the limit is {MAX_DEPTH}.")
    return tuple(names)


def recut(paths: Sequence[Path], separator: str | None) -> list[Path]:
    """Cut `A >B` too, if `A` is a category. `Screens >50in` stays, unless its cut is one too."""
    if separator != Taxonomy.SEPARATOR or not any(">" in name for p in paths for name in p):
        return list(paths)
    known = prefixes(paths)

    def cut(path: Path) -> Path:
        done: Path = ()
        for name in path:
            exact = (*done, *map(str.strip, name.split(">")))
            words = (*done, *_TIGHT_ARROW.split(name))
            fits = words[: len(done) + 1] in known and all(words)
            done = exact if exact in known else words if fits else (*done, name)
        return done

    return list(map(cut, paths))


def prefixes(paths: Iterable[Path]) -> set[Path]:
    return {path[:depth] for path in paths for depth in range(1, len(path) + 1)}


def as_list(cell: Cell) -> Cell:
    """A list or an object that was saved as text, as JSON or as pandas saves one, as a tuple."""
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "{", "('", '("')):
        spaced = _NUMPY_LIST.fullmatch(cell.strip())  # Python would join its names into one.
        value = _parsed(f"[{','.join(_QUOTED.findall(cell))}]" if spaced else cell)
        return cell if value is None else as_cell([value] if isinstance(value, dict) else value)
    return cell


def _parsed(text: str) -> Any:
    for parse in (json.loads, ast.literal_eval):
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError, TypeError):
            value = parse(text.strip())
            value = sorted(value) if isinstance(value, set) else value
            return value if isinstance(value, list | tuple | dict) else None
    return None


def _lists(labels: Iterable[RawLabel]) -> list[tuple[Any, ...]]:
    cells = (as_list(label[0]) for label in labels if len(label) == 1)
    return [cell for cell in cells if isinstance(cell, tuple) and cell]


def _names(label: RawLabel) -> Path:
    return tuple(clean_name(item) for items in _lists([label]) for item in items if item)


def _name(cell: Any) -> Any:
    """An object's name stands for it."""
    found = _parsed(cell) if isinstance(cell, str) and cell.lstrip().startswith("{") else None
    if not isinstance(found, dict):
        return cell
    if not isinstance(found.get("name"), str):
        raise ValueError(f"{cell[:100]} is an object with no 'name'. Give labels as text.")
    return found["name"]
