"""From a table's label cells to paths. Each distinct label is looked at once."""

import ast
import json
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from hbench.data.limits import MAX_DEPTH
from hbench.data.names import SEVERAL, Lookup, Path, clean_name, split_path
from hbench.data.tables.typed import Cell, as_cell
from hbench.taxonomy import Taxonomy

RawLabel = tuple[Cell, ...]
"""A row's cell in each label column."""

_TIGHT_ARROW = re.compile(r" ?> ?(?=[^\W\d_])")
_MIXED_SHARE = 0.1


class Notation(NamedTuple):
    """How one column writes its labels."""

    separator: str | None
    """Between the names in a cell of text."""
    item_separator: str | None = None
    """Between the names in an item of a list."""
    sets: bool = False
    """Whether a list's items are labels. Otherwise they are the levels of one."""


def guess_separator(labels: Collection[RawLabel]) -> str | None:
    """For one column. A slash counts if most labels have one, since names often hold slashes."""
    texts = [label[0] for label in labels if len(label) == 1 and isinstance(label[0], str)]
    if any(Taxonomy.SEPARATOR in clean_name(text) for text in texts):
        return Taxonomy.SEPARATOR
    counts = {mark: sum(mark in text for text in texts) for mark in (">>", ">", "::", "/")}
    return next((mark for mark, count in counts.items() if 2 * count >= len(texts) > 0), None)


def find_notation(
    labels: Collection[RawLabel], separator: str | None, lists: str | None
) -> Notation:
    """As far as the cells' form settles it. `settle_lists` looks at what they say."""
    listed = _lists(labels)
    in_items = separator
    for mark in (Taxonomy.SEPARATOR, " >> "):
        if not in_items and any(all(mark in item for item in items) for items in listed):
            in_items = mark if mark == Taxonomy.SEPARATOR else mark.strip()
    whole = any(
        isinstance(item, tuple) or (in_items and in_items in item)
        for items in listed
        for item in items
    )
    texts = [label for label in labels if isinstance(as_list(label[0]), str)]
    sets = lists == "sets" if lists else whole
    return Notation(separator or guess_separator(texts), in_items, sets)


def settle_lists(
    labels: Collection[RawLabel], notation: Notation, lookup: Lookup | None
) -> Notation:
    """Whether lists are sets or paths, by the taxonomy or else by how the names are used.

    In a tree, a top category's name is seldom found lower down, and no two names come both ways.
    """
    listed = _lists(labels)
    if any(isinstance(item, tuple) for items in listed for item in items):
        return notation
    lists = {tuple(map(clean_name, filter(None, items))) for items in listed} - {()}
    longer = [names for names in lists if len(names) > 1]
    if lookup:
        if not (strays := [names for names in lists if not lookup.matches(names)]):
            return Notation(notation.separator)
        sets = any(all(map(lookup.matches, names)) for names in strays)
    else:
        firsts = {names[0] for names in lists}
        mixed = sum(not firsts.isdisjoint(set(names[1:]) - {names[0]}) for names in longer)
        reordered = len({tuple(sorted(names)) for names in longer}) < len(longer)
        sets = reordered or mixed > _MIXED_SHARE * len(longer)
    return notation._replace(sets=sets or notation.sets)


def labels_in(label: RawLabel, notation: Notation) -> list[Path]:
    """A row's distinct labels, if any. Raises ValueError with the cause if one is not a path."""
    cell = as_list(label[0]) if len(label) == 1 else label
    paths: list[Sequence[Any]]
    if isinstance(cell, str):
        paths = [split_path(cell, notation.separator)]
    elif len(label) > 1:
        paths = [[_name(level) for level in label]]
    else:
        paths = [
            item if isinstance(item, tuple) else split_path(item, notation.item_separator)
            for item in cell
        ]
        paths = paths if notation.sets else [[name for path in paths for name in path]]
    return list(dict.fromkeys(filter(None, map(checked_path, paths))))


def checked_path(cells: Sequence[Any]) -> Path:
    """Clean names, without the empty levels at the end."""
    if any(isinstance(cell, tuple) for cell in cells):
        raise ValueError(f"{str(cells)[:100]} is several labels. {SEVERAL}")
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


def check_single(path: Path, nodes: Collection[Path], one_cell: bool) -> None:
    """Refuse `A > B; C > D` or `A > B|C`, where the parts are categories in their own right."""
    for level, name in enumerate(path):
        first, *others = map(str.strip, re.split(r"[;|,]", name))
        last = level == len(path) - 1
        siblings = (last or "," not in name) and all(
            (*path[:level], part) in nodes for part in (first, *others)
        )
        new_path = one_cell and level > 0 and not last and others and (others[-1],) in nodes
        if others and (siblings or new_path):
            raise ValueError(
                f"{' > '.join(path)!r} looks like several labels. {SEVERAL} "
                "If it is one, list the categories in a --taxonomy file."
            )


def as_list(cell: Cell) -> Cell:
    """A list or an object that was saved as text, as JSON or as pandas saves one, as a tuple."""
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
        value = _parsed(cell)
        return cell if value is None else as_cell([value] if isinstance(value, dict) else value)
    return cell


def _parsed(text: str) -> Any:
    for parse in (json.loads, ast.literal_eval):
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError, TypeError):
            value = parse(text.strip())
            return value if isinstance(value, list | tuple | dict) else None
    return None


def _lists(labels: Iterable[RawLabel]) -> list[tuple[Any, ...]]:
    cells = (as_list(label[0]) for label in labels if len(label) == 1)
    return [cell for cell in cells if isinstance(cell, tuple) and cell]


def _name(cell: Any) -> Any:
    """An object's name stands for it."""
    found = _parsed(cell) if isinstance(cell, str) and cell.lstrip().startswith("{") else None
    if not isinstance(found, dict):
        return cell
    if not isinstance(found.get("name"), str):
        raise ValueError(f"{cell[:100]} is an object with no 'name'. Give labels as text.")
    return found["name"]
