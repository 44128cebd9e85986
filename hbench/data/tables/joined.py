"""Finding a cell of several labels that would otherwise be scored as one class."""

from collections import Counter
from collections.abc import Collection

from hbench.data.names import LABEL_MARKS, Path, cut_labels_at
from hbench.data.tables.labels import prefixes
from hbench.taxonomy import Taxonomy

_MANY = 0.1


def find_joined(paths: Collection[Path], one_cell: bool) -> tuple[Path, str] | None:
    """The first such path, and the cause and mend. `one_cell` is false for columns of levels."""
    wrapped = [path for path in paths if path[0][0] + path[-1][-1] in ("[]", "{}")]
    lists = [path for path in wrapped if "," in path[0] or " " in path[0]]
    if lists and 2 * len(wrapped) > len(paths):
        return lists[0], f"{lists[0][0][:200]!r} looks like a list. Write it as JSON, with quotes."
    known = prefixes(paths)
    marks = ((_mark_between_classes(path, known, one_cell), path) for path in paths)
    mark, path = next((found for found in marks if found[0]), (None, ()))
    flat = all(len(path) == 1 for path in paths)
    if not mark and flat and (shared := _shared_parts({name for (name,) in paths})):
        mark, path = shared[0], shared[1:]
    if not mark:
        return None
    written = Taxonomy.SEPARATOR.join(path)[:200]
    return path, f"{written!r} looks like several labels. {cut_labels_at(mark)}"


def _mark_between_classes(path: Path, nodes: Collection[Path], one_cell: bool) -> str | None:
    """The mark in `A > B; C > D` or `A > B|C`, whose parts are categories in their own right."""
    for level, name in enumerate(path):
        for mark in (mark for mark in ";|," if mark in name):
            parts = [part.strip() for part in name.split(mark)]
            last = level == len(path) - 1
            known = [(*path[:level], part) in nodes for part in parts]
            siblings = (last and all(known)) if mark == "," else any(known)
            if siblings or (one_cell and level > 0 and not last and (parts[-1],) in nodes):
                return mark
    return None


def _shared_parts(names: Collection[str]) -> tuple[str, str] | None:
    """A mark and a name, if many flat names are made of parts that come again in the others."""
    for mark in LABEL_MARKS:
        parts = {name: set(map(str.strip, name.split(mark))) for name in names if mark in name}
        uses = Counter(part for each in parts.values() for part in each)
        # Commas and spaces are common in names, so there each part must be a name by itself.
        again = {part for part, n in uses.items() if part in names or (n > 1 and mark in ";|")}
        made = [name for name, each in parts.items() if each <= again]
        if len(made) > _MANY * len(names) and (len(made) > 1 or mark != " "):
            return mark, min(made)
    return None
