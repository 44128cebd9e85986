"""A table with the user's choices of how to read it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, eq=False)
class Table:
    """A file, a folder of splits, a pandas or polars frame, or a dict of frames by split.

    Whatever is left out is found unaided, or asked for.
    """

    source: Any
    text: str | Sequence[str] = ()
    """The columns to join into a document."""
    label: str | Sequence[str] = ()
    """One column of paths or names, or several of levels, from the top down."""
    taxonomy: str | os.PathLike[str] | None = None
    """A file that gives the tree above the labels."""
    separator: str | None = None
    """Between the names in a path."""
    encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        for field in ("text", "label"):
            names = getattr(self, field) or ()
            object.__setattr__(self, field, (names,) if isinstance(names, str) else tuple(names))

    def choices(self) -> dict[str, Any]:
        """Those that were made."""
        return {name: value for name, value in vars(self).items() if name != "source" and value}
