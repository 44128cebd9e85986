"""Lines of names: `parent child` pairs, chains from the top down, or a parent and its children."""

import re
from collections.abc import Collection, Iterable
from itertools import chain, islice, pairwise
from pathlib import Path

from hbench.data.files import bad_line
from hbench.data.hierarchy.listing import Lines, Listing
from hbench.data.names import clean_name
from hbench.data.tables.delimited import QUOTE_MEND, cells_of
from hbench.errors import UsageError

Rows = dict[int, tuple[str, ...]]

_HEADER = re.compile(r"\W*(?:(parent)\W+child|child\W+parent)\W*", re.IGNORECASE)
_HEADER_WITHIN_LINES = 30
_DIGIT = re.compile(r"\d")
_NAME_COLUMNS = (
    "Give it a header of id, parent, title and description, "
    "or name its own columns with --taxonomy-column ROLE=NAME."
)


def read_chains(path: Path, lines: Lines) -> Listing:
    """On each line, each name is the parent of the next."""
    return _chains(path, [tuple(text.split()) for text in lines.values()])


def read_headed(path: Path, lines: Lines, labels: Collection[str]) -> Listing | None:
    """Pairs under a `parent,child` header, in either order. What is above it is a title."""
    for number, text in islice(lines.items(), _HEADER_WITHIN_LINES):
        if header := _HEADER.fullmatch(text):
            delimiter = next((mark for mark in "\t;,|" if mark in text), " ")
            body = {n: line for n, line in lines.items() if n > number and line != text}
            rows = _rows(path, body, delimiter)
            if not header[1]:
                rows = {number: names[::-1] for number, names in rows.items()}
            return _linked(path, rows, labels)
    return None


def read_edges(path: Path, lines: Lines, labels: Collection[str]) -> Listing:
    """With no header, only the shape of the lines and the labels show what the names are."""
    rows = _rows(path, lines, _delimiter(lines.values()))
    if any(
        text.strip() in labels and len(rows.get(number, ())) > 1 for number, text in lines.items()
    ):
        rows = {number: (clean_name(text),) for number, text in lines.items()}
    _refuse_outline(path, lines, rows)
    if _is_upside_down(rows.values(), labels):
        raise UsageError(
            f"{path} seems to give each child before its parent. "
            "Put the header child,parent above it, or parent,child if it does not."
        )
    _refuse_code_book(path, rows, labels)
    return _linked(path, rows, labels)


def _delimiter(texts: Collection[str]) -> str:
    if any("\t" in text.strip() for text in texts):
        return "\t"
    return next(
        (mark for mark in ";," if 2 * sum(mark in text for text in texts) > len(texts)), " "
    )


def _rows(path: Path, lines: Lines, delimiter: str) -> Rows:
    rows = {}
    for number, text in lines.items():
        cells = cells_of(text.strip(), delimiter) if '"' in text else text.split(delimiter)
        if not cells and delimiter in ",;":
            raise bad_line(path, number, f"a quote in this line is not closed. {QUOTE_MEND}")
        cells = cells or text.split(delimiter)
        if names := tuple(filter(None, map(clean_name, cells))):
            rows[number] = names
    return rows


def _linked(path: Path, rows: Rows, labels: Collection[str]) -> Listing:
    if all(len(names) < 3 for names in rows.values()):
        listing = _chains(path, rows.values())
    elif _are_families(rows.values(), labels):
        edges = [(parent, child) for parent, *children in rows.values() for child in children]
        listing = Listing(str(path), {names[0] for names in rows.values()}, edges)
    else:
        _refuse_repeated_names(path, rows)
        listing = _chains(path, rows.values())
    listing.drop_root(labels)
    return listing


def _chains(path: Path, rows: Collection[tuple[str, ...]]) -> Listing:
    alone = {names[0] for names in rows if len(names) == 1}
    return Listing(str(path), alone, list(chain.from_iterable(map(pairwise, rows))))


def _are_families(rows: Collection[tuple[str, ...]], labels: Collection[str]) -> bool:
    """Chains begin with top categories, which repeat; a parent's line is its only one."""
    heads = {names[0] for names in rows}
    if not heads.isdisjoint(_names(rows, 1, None)):
        return True
    return len(heads) == len(rows) and any(name in labels for name in _names(rows, 1, -1))


def _names(rows: Iterable[tuple[str, ...]], start: int, stop: int | None) -> Iterable[str]:
    return (name for names in rows for name in names[start:stop])


def _refuse_repeated_names(path: Path, rows: Rows) -> None:
    """In chains, a name under two parents may be one category or two."""
    parents: dict[str, str] = {}
    for number, names in rows.items():
        for parent, child in pairwise(names):
            if parents.setdefault(child, parent) != parent:
                cause = f"{child!r} is under both {parents[child]!r} and {parent!r}."
                mend = "If those are two categories, write paths as A > B; if one, write pairs."
                raise bad_line(path, number, f"{cause} {mend}")


def _refuse_outline(path: Path, lines: Lines, rows: Rows) -> None:
    alone = [number for number, names in rows.items() if len(names) == 1]
    indents = {number: len(lines[number]) - len(lines[number].lstrip(" \t,;")) for number in alone}
    indented = [number for number in alone if indents[number] > indents[alone[0]]]
    if len(indented) > 1 and 2 * len(alone) > len(rows):
        cause = "an indented outline is not read. Write each line as a whole path, A > B."
        raise bad_line(path, indented[0], cause)


def _is_upside_down(rows: Collection[tuple[str, ...]], labels: Collection[str]) -> bool:
    """With more top nodes than leaves, and most labels at the top."""
    if 2 * len(set(labels).intersection(_names(rows, 1, None))) >= len(labels):
        return False
    above, below = set(_names(rows, 0, -1)), set(_names(rows, 1, None))
    return len(above - below) > len(below - above)


def _refuse_code_book(path: Path, rows: Rows, labels: Collection[str]) -> None:
    """Rows of a code and its title share no name, and the data's labels are codes or titles."""
    heads: set[str] = set()
    for names in rows.values():
        if names[0] in heads:
            return
        heads.add(names[0])
    wide = [names for names in rows.values() if len(names) > 1]
    if len(wide) < 2 or not heads.isdisjoint(_names(wide, 1, None)):
        return
    coded = sum(bool(_DIGIT.search(code)) and not _DIGIT.search(title) for code, title, *_ in wide)
    if 2 * coded > len(rows) or (labels and heads.issuperset(labels)):
        raise UsageError(
            f"{path} seems to be a table of codes, with no known header. {_NAME_COLUMNS}"
        )
