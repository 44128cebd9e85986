"""Tables with a row for each node, or for each of its parents."""

from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from pathlib import Path

from hbench.data.files import bad_line
from hbench.data.hierarchy.listing import Listing
from hbench.data.hierarchy.paths import add_id_paths, cut_paths
from hbench.data.hierarchy.roles import Roles, find_roles
from hbench.data.names import clean_name
from hbench.data.tables.labels import guess_separator
from hbench.data.tables.rows import TableRows, joined_text, kind_of, open_table
from hbench.data.tables.table import Table
from hbench.data.tables.typed import Cell
from hbench.errors import UsageError

_NO_PARENT = {"0", "-1", "-", "null", "none", "nan", "na", "n/a", "\\n", "root"}


def is_code_book(path: Path, lines: list[str], table: Table) -> bool:
    if table.taxonomy_column or kind_of(path) in ("json", "jsonl", "ndjson"):
        return True
    return _is_header(_open(path, lines, table).header, {})


def read_code_book(
    path: Path, lines: list[str] | None, table: Table, labels: Collection[str]
) -> Listing:
    opened = _open(path, lines, table)
    roles = _roles(opened, table.taxonomy_column)
    listing = Listing(str(path), annotated=bool(roles["title"] or roles["description"]))
    for role in ("id", "path", "parent", "title", "description"):
        if names := [repr(clean_name(opened.header[column])) for column in roles[role]]:
            listing.notes.append(f"{role} from {' and '.join(names)}")
    if roles["path"]:
        _add_paths(listing, opened, roles)
    else:
        _add_nodes(listing, opened, roles)
        if not listing.annotated:
            listing.drop_root(labels)
    return listing


def _open(path: Path, lines: list[str] | None, table: Table) -> TableRows:
    book = Table(path, sheet=table.taxonomy_sheet)
    try:
        return open_table(
            path, book, lambda cells: _is_header(cells, table.taxonomy_column), lines=lines
        )
    except UsageError as error:
        raise UsageError(str(error).replace("--sheet", "--taxonomy-sheet")) from None


def _is_header(cells: Sequence[str], chosen: Mapping[str, str]) -> bool:
    roles = find_roles(cells, chosen)
    if chosen:
        return all(roles[role] for role in chosen)
    return sum(map(bool, roles.values())) > 1 or len(roles["path"]) > 1


def _roles(opened: TableRows, chosen: Mapping[str, str]) -> Roles:
    roles = find_roles(opened.header, chosen)
    listed = ", ".join(repr(name[:40]) for name in islice(filter(None, opened.header), 40))
    for role, columns in roles.items():
        lacking = not columns and (role in chosen or (role == "id" and not roles["path"]))
        if lacking or (len(columns) > 1 and role != "path"):
            raise UsageError(
                f"{opened.name} has the columns {listed}. "
                f"Pass --taxonomy-column {role}=NAME for the one that holds each {role}."
            )
    return roles


def _name(cells: Sequence[Cell], columns: Sequence[int]) -> str:
    cell = cells[columns[0]] if columns else ""
    return clean_name(cell if isinstance(cell, str) else joined_text(cells, columns))


def _add_nodes(listing: Listing, opened: TableRows, roles: Roles) -> None:
    lines = []
    for line, cells in opened.using([column for each in roles.values() for column in each]):
        if not (node := _name(cells, roles["id"])):
            raise bad_line(opened.name, line, "this row has no id. Give it one, or remove it.")
        listing.nodes.add(node)
        for column in roles["parent"]:
            given = cells[column]
            for parent in (given,) if isinstance(given, str) else map(str, given):
                if parent := clean_name(parent):
                    listing.edges.append((parent, node))
                    lines.append(line)
        if listing.annotated:
            _describe(listing, node, line, cells, roles)
    uses = zip(reversed(listing.edges), reversed(lines), strict=True)
    _settle_parents(listing, {parent: n for (parent, _), n in uses if parent not in listing.nodes})


def _settle_parents(listing: Listing, rowless: Mapping[str, int]) -> None:
    """A parent with no row may mean "none", or be a title, a group or a mistake."""
    if not rowless:
        return
    owners: dict[str, list[str]] = {}
    for node, title in listing.titles.items():
        owners.setdefault(title, []).append(node)
    meant = {parent: owners[parent][0] for parent in rowless if len(owners.get(parent, ())) == 1}
    marks = {parent for parent in rowless if parent.casefold() in _NO_PARENT} - meant.keys()
    edges = [(meant.get(parent, parent), child) for parent, child in listing.edges]
    unknown = rowless.keys() - meant.keys() - marks
    if unknown and listing.annotated and any(parent in listing.nodes for parent, _ in edges):
        if len(unknown) > 1 or marks or listing.nodes - {child for _, child in edges}:
            parent = min(unknown, key=rowless.__getitem__)
            cause = f"the parent {parent[:80]!r} is not the id of any row."
            raise bad_line(listing.source, rowless[parent], f"{cause} Add its row, or mend it.")
        marks = unknown  # Nothing else is at the top.
    listing.edges = [edge for edge in edges if edge[0] not in marks]


def _add_paths(listing: Listing, opened: TableRows, roles: Roles) -> None:
    rows = dict(opened.using([column for each in roles.values() for column in each]))
    cells = {line: tuple(row[column] for column in roles["path"]) for line, row in rows.items()}
    whole = {line: each[0] if len(each) == 1 else each for line, each in cells.items()}
    paths = cut_paths(opened.name, whole, guess_separator(cells.values()))
    if roles["id"]:
        keys = {line: _name(row, roles["id"]) for line, row in rows.items()}
        if blank := [line for line, key in keys.items() if not key]:
            raise bad_line(opened.name, blank[0], "this row has no id. Give it one, or remove it.")
        listing.annotated = True
        add_id_paths(listing, keys, paths)
    else:
        keys = {line: listing.add_path(path) for line, path in paths.items()}
    for line, row in rows.items():
        _describe(listing, keys[line], line, row, roles)


def _describe(listing: Listing, key: str, line: int, cells: Sequence[Cell], roles: Roles) -> None:
    description = joined_text(cells, roles["description"]) if roles["description"] else ""
    try:
        listing.describe(key, _name(cells, roles["title"]), description)
    except ValueError as error:
        raise bad_line(listing.source, line, str(error)) from None
