"""From a table's label cells to paths. Each distinct label is looked at once."""

import ast
import re
from collections.abc import Collection, Sequence
from contextlib import suppress

from hbench.data.limits import MAX_DEPTH
from hbench.data.names import Path, clean_name, split_path
from hbench.data.tables.typed import Cell, as_cell

RawLabel = tuple[Cell, ...]

_SEVERAL = "hbench needs one label for each document."


def guess_separator(labels: Collection[RawLabel]) -> str | None:
    """For one column. A slash counts if most labels have one, since names often hold slashes."""
    texts = [label[0] for label in labels if len(label) == 1 and isinstance(label[0], str)]
    if any(" > " in clean_name(text) for text in texts):
        return " > "
    counts = {mark: sum(mark in text for text in texts) for mark in (">", "::", "/")}
    return next((mark for mark, count in counts.items() if 2 * count >= len(texts) > 0), None)


def path_of(label: RawLabel, separator: str | None) -> Path:
    """Raises ValueError with the cause if the cells are not one path."""
    cells = _names_in(label[0], separator) if len(label) == 1 else label
    if any(isinstance(cell, tuple) for cell in cells):
        raise ValueError(f"{str(cells)[:100]} is several labels. {_SEVERAL}")
    names = [clean_name(str(cell)) for cell in cells]
    while names and not names[-1]:
        names.pop()
    if not names:
        raise ValueError("this row has no label. Label it or remove it.")
    if "" in names:
        raise ValueError(f"level {names.index('') + 1} is empty above {names[-1]!r}. Fill it in.")
    if len(names) > MAX_DEPTH:
        raise ValueError(f"this label has {len(names)} levels; the limit is {MAX_DEPTH}.")
    return tuple(names)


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
                f"{' > '.join(path)!r} looks like several labels. {_SEVERAL} "
                "If it is one, list the categories in a --taxonomy file."
            )


def _names_in(cell: Cell, separator: str | None) -> Sequence[Cell]:
    """A list holds names, unless its items are whole paths: then there must be just one."""
    cell = _as_list(cell)
    if isinstance(cell, str):
        return split_path(cell, separator)
    if not cell or not all(isinstance(item, tuple) or " > " in item for item in cell):
        return cell
    if len(cell) > 1:
        raise ValueError(f"{str(cell)[:100]} is several labels. {_SEVERAL}")
    return _names_in(cell[0], " > ")


def _as_list(cell: Cell) -> Cell:
    """A list that was saved as text, as pandas saves one in a CSV file."""
    if isinstance(cell, str) and cell.lstrip().startswith("["):
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError, TypeError):
            return as_cell(ast.literal_eval(cell.strip()))
    return cell
