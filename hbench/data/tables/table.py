"""A table with the user's choices of how to read it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from hbench.errors import UsageError

ROLES = ("id", "parent", "title", "description")


@dataclass(frozen=True, eq=False)
class Table:
    """A file, a folder of splits, a pandas or polars frame, or a dict of frames by split.

    Whatever is left out is found unaided, or asked for. With a `taxonomy` and no `source`, it is
    a data set of classes without documents.
    """

    source: Any = None
    text: str | Sequence[str] = ()
    """The columns to join into a document."""
    label: str | Sequence[str] = ()
    """One column of paths or names, or several of levels, from the top down."""
    taxonomy: str | os.PathLike[str] | None = None
    """A file that gives the tree or graph above the labels."""
    separator: str | None = None
    """Between the names in a path."""
    encoding: str | None = None
    sheet: str | None = None
    lists: str | None = None
    """What a list in a cell is, where the data does not show it: "paths" or "sets"."""
    label_separator: str | None = None
    """Between the labels in one cell."""
    merge_copies: bool = False
    """Make one document of the rows with the same text, with all their labels."""
    skip_bad_labels: bool = False
    """Leave out the rows with no label, or one that is not in the taxonomy."""
    code_levels: Sequence[int] = ()
    """Make a level from each of these many first characters of a code, such as (2, 4, 6)."""
    break_cycles: bool = False
    taxonomy_column: Mapping[str, str] = field(default_factory=dict)
    """The name of the taxonomy's column for any of id, parent, title and description."""
    taxonomy_language: str | None = None
    """Of the titles and descriptions in SKOS."""
    taxonomy_encoding: str | None = None
    """If it is not `encoding`."""
    taxonomy_sheet: str | None = None

    def __post_init__(self) -> None:
        for name in ("text", "label"):
            names = getattr(self, name) or ()
            object.__setattr__(self, name, (names,) if isinstance(names, str) else tuple(names))
        object.__setattr__(self, "code_levels", _lengths(self.code_levels))
        object.__setattr__(self, "taxonomy_column", _by_role(self.taxonomy_column))
        if self.lists not in (None, "paths", "sets"):
            raise UsageError(f"--lists takes paths or sets, not {self.lists!r}.")
        if self.label_separator and self.label_separator == self.separator:
            raise UsageError("--label-separator and --separator must differ.")

    def choices(self) -> dict[str, Any]:
        """Those that were made."""
        return {name: value for name, value in vars(self).items() if name != "source" and value}


def _lengths(given: Any) -> tuple[int, ...]:
    parts = str(given).split(",") if given and isinstance(given, str | int) else given or ()
    lengths = [int(part) if str(part).strip().isdecimal() else 0 for part in parts]
    if 0 in lengths or lengths != sorted(set(lengths)):
        raise UsageError(f"--code-levels takes rising lengths, such as 2,4,6, not {given!r}.")
    return tuple(lengths)


def _by_role(given: Any) -> dict[str, str]:
    """From a mapping, or from ROLE=NAME as on the command line."""
    if not isinstance(given, Mapping):
        pairs = [given] if isinstance(given, str) else given or ()
        given = dict(pair.partition("=")[::2] for pair in pairs)
    if not all(role in ROLES and name for role, name in given.items()):
        raise UsageError(f"--taxonomy-column takes ROLE=NAME, with a role of {', '.join(ROLES)}.")
    return dict(given)
