"""A path on each line, alone (`A > B`) or after the id of its last node (`12 - A > B`)."""

import re
from collections.abc import Collection, Mapping
from itertools import pairwise
from pathlib import Path

from hbench.data import names
from hbench.data.files import bad_line
from hbench.data.hierarchy.listing import Lines, Listing
from hbench.data.names import clean_name
from hbench.data.tables.columns import label_columns
from hbench.data.tables.delimited import cells_of
from hbench.data.tables.labels import as_list, checked_path, guess_separator, recut
from hbench.data.tables.typed import Cell
from hbench.taxonomy import Taxonomy

_ID_AND_PATH = re.compile(r"(\S+)\s+[-–:]\s+(.+)")
_ID_CELL_AND_PATH = re.compile(r"([^\s,;]*\d[^\s,;]*)[\t,;]\s*(.+)")


def read_paths(path: Path, lines: Lines, labels: Collection[str]) -> Listing | None:
    cells = {number: _unquoted(text) for number, text in lines.items()}
    first = min(cells)
    uses = (text for text in cells.values() if text.startswith(cells[first]))
    if label_columns([cells[first]], ()) and cells[first] not in labels and len(list(uses)) == 1:
        del cells[first]
    lists = all(isinstance(as_list(text), tuple) for text in cells.values())
    separator = guess_separator([(text,) for text in cells.values()])
    if not lists and (not separator or any("\t" in text for text in cells.values())):
        return None
    listing = Listing(str(path))
    for found in cut_paths(path, cells, separator).values():
        listing.add_path(found)
    return listing


def read_id_paths(path: Path, lines: Lines, labels: Collection[str]) -> Listing | None:
    texts = {number: _unquoted(text) for number, text in lines.items()}
    arrows = any(Taxonomy.SEPARATOR in text for text in texts.values())
    for pattern in (_ID_AND_PATH, _ID_CELL_AND_PATH) if arrows else (_ID_AND_PATH,):
        parts = {n: found for n, text in texts.items() if (found := pattern.fullmatch(text))}
        if 2 * len(parts) > len(texts):
            break
    else:
        return None
    ids = {number: clean_name(found[1]) for number, found in parts.items()}
    cells = {number: _unquoted(found[2]) for number, found in parts.items()}
    paths = cut_paths(path, cells, Taxonomy.SEPARATOR)
    # In `01 - Food > Bread` above `01 - Food > Milk`, the number is a part of the top name.
    named = arrows and len(set(ids.values())) <= len({found[0] for found in paths.values()})
    if named or any(clean_name(text) in labels for text in texts.values()):
        return None
    if stray := texts.keys() - parts.keys():
        cause = "this line has no id, unlike the others. If it is a comment, begin it with '# '."
        raise bad_line(path, min(stray), cause)
    listing = Listing(str(path), annotated=True)
    add_id_paths(listing, ids, paths)
    return listing


def add_id_paths(listing: Listing, ids: Mapping[int, str], paths: Mapping[int, names.Path]) -> None:
    """Both are by line. A path's names are titles, and a node with no line has its path as id."""
    owners: dict[names.Path, str] = {}
    for line, path in paths.items():
        if owners.setdefault(path, ids[line]) != ids[line]:
            both = f"{owners[path]!r} and {ids[line]!r}"
            raise bad_line(listing.source, line, f"{both} have the same path. Keep one.")
    for line, path in paths.items():
        keys = [
            owners.get(path[:depth]) or Taxonomy.SEPARATOR.join(path[:depth])
            for depth in range(1, len(path) + 1)
        ]
        listing.nodes.add(keys[0])
        listing.edges += pairwise(keys)
        try:
            for key, title in zip(keys, path, strict=True):
                listing.describe(key, "" if title == key else title)  # It may be a path of ids.
        except ValueError as error:
            raise bad_line(listing.source, line, str(error)) from None


def cut_paths(
    source: Path | str, cells: Mapping[int, Cell], separator: str | None
) -> dict[int, names.Path]:
    """By line. A list is the names of one path."""
    paths = {}
    for line, cell in cells.items():
        try:
            found = as_list(cell)
            paths[line] = checked_path(
                names.split_path(found, separator) if isinstance(found, str) else found
            )
            if not paths[line]:
                raise ValueError("this row has no path.")
        except ValueError as error:
            raise bad_line(source, line, str(error)) from None
    typed = [line for line, cell in cells.items() if isinstance(as_list(cell), str)]
    return paths | dict(zip(typed, recut([paths[line] for line in typed], separator), strict=True))


def _unquoted(text: str) -> str:
    """A spreadsheet quotes a cell that holds a comma."""
    text = text.strip()
    cells = cells_of(text, ",") if text.startswith('"') else []
    return cells[0] if len(cells) == 1 else text
