"""Taxonomy files. A reader for each form gives a `Listing`, and `graph.build` a taxonomy."""

import re
from collections.abc import Collection
from pathlib import Path

from hbench.data.files import bad_line, read_lines
from hbench.data.hierarchy import codebook, edges, obo, paths, skos
from hbench.data.hierarchy.codes import add_levels
from hbench.data.hierarchy.graph import Hierarchy, build
from hbench.data.hierarchy.listing import Lines, Listing, numbered
from hbench.data.tables import workbook
from hbench.data.tables.rows import SUFFIXES, kind_of
from hbench.data.tables.table import Table
from hbench.errors import UsageError

TAXONOMY_SUFFIXES = (*SUFFIXES, "txt", "obo", *skos.FORMATS)
_PATH_MARK = re.compile(r"[>/\[]|::|\s[-–:]\s")


def read_hierarchy(table: Table, labels: Collection[str]) -> Hierarchy:
    """From `table.taxonomy` or else the labels, with `table.code_levels`.

    `labels` are the names that the data uses, which settle the cases where two forms look alike.
    """
    if table.taxonomy:
        listing = _listing(Path(table.taxonomy).expanduser(), table, labels)
    else:
        listing = Listing("the labels", nodes=set(labels))
    if table.code_levels:
        add_levels(listing, table.code_levels)
    return build(listing, table.break_cycles)


def read_cat_hier(path: Path, encoding: str | None = None) -> Hierarchy:
    """LSHTC's cat_hier.txt, whose later releases have cycles."""
    lines = numbered(path, read_lines(path, encoding))
    return build(edges.read_chains(path, lines), break_cycles=True)


def taxonomy_lines(path: Path, table: Table) -> list[str]:
    encoding = table.taxonomy_encoding or table.encoding
    return list(read_lines(path, encoding, "--taxonomy-encoding"))


def _listing(path: Path, table: Table, labels: Collection[str]) -> Listing:
    kind = kind_of(path)
    if table.taxonomy_column and kind in ("obo", *skos.FORMATS):
        raise UsageError(f"{path} is not a table, so --taxonomy-column does not apply to it.")
    if kind in skos.FORMATS:
        return skos.read_skos(path, skos.FORMATS[kind], table.taxonomy_language)
    if table.taxonomy_language:
        raise UsageError(f"{path} is not SKOS, so --taxonomy-language does not apply to it.")
    if kind == "obo":
        return obo.read_obo(path, table.taxonomy_encoding)
    if kind in (*workbook.SUFFIXES, "parquet"):
        return codebook.read_code_book(path, None, table, labels)

    texts = taxonomy_lines(path, table)
    lines = numbered(path, texts)
    if not table.taxonomy_column and (headed := edges.read_headed(path, lines, labels)):
        return headed
    if codebook.is_code_book(path, texts, table):
        return codebook.read_code_book(path, texts, table, labels)
    _refuse_title(path, lines, labels)
    if not _PATH_MARK.search("".join(lines.values())):  # Spares a large graph the other readers.
        return edges.read_edges(path, lines, labels)
    return (
        paths.read_id_paths(path, lines, labels)
        or paths.read_paths(path, lines, labels)
        or edges.read_edges(path, lines, labels)
    )


def _refuse_title(path: Path, lines: Lines, labels: Collection[str]) -> None:
    """With no header to mark its end, a title shows only as a first line that stands apart."""
    first, *rest = [number for number, text in lines.items() if text.strip(" \t,;")] or [0]
    if not rest or rest[0] == first + 1 or rest[-1] - rest[0] >= len(rest):
        return
    title = lines[first].strip(" \t,;")
    words, below = {title, *re.split(r"\W+", title)} - {""}, "\n".join(map(lines.__getitem__, rest))
    if words.isdisjoint(labels) and not any(word in below for word in words):
        mend = "Begin it with '# ' or, if it is a category, remove the blank line after it."
        raise bad_line(path, first, f"{title[:80]!r} seems to be a title. {mend}")
