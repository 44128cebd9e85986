"""Which of a table's columns hold the text and the label."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from hbench.data.limits import MAX_DEPTH

_TEXT_NAMES = {"text", "document", "content", "body", "description"}
_PATH_NAMES = {"path", "label", "category", "class"}
_LEVEL_NAME = re.compile(r"(?:l|lvl|level|cat|category)[\s_-]*(\d+)")
# A bare ">" also occurs inside names ("Screens >50in"), so spaced ones win where there are any.
_SPACED_ARROW = re.compile(r"(?:^|\s)>(?=\s|$)")

EXPECTED = "Name the text column 'text', and the labels 'l1', 'l2', ... or 'path' (as in A > B)."


@dataclass(frozen=True)
class Columns:
    text: int
    labels: tuple[int, ...]
    one_path: bool

    def path(self, cells: Sequence[str]) -> tuple[str, ...]:
        """A row's label. Raises ValueError with the cause if it has none."""
        names = [cells[column].strip() for column in self.labels]
        if self.one_path:
            names = split_path(names[0])
        while names and not names[-1]:
            names.pop()
        if not names:
            raise ValueError("this row has no label. Label it or remove it.")
        if "" in names:
            level = names.index("") + 1
            raise ValueError(f"level {level} is empty above {names[-1]!r}. Fill it in.")
        if len(names) > MAX_DEPTH:
            raise ValueError(f"this label has {len(names)} levels; the limit is {MAX_DEPTH}.")
        return tuple(names)


def split_path(text: str) -> list[str]:
    names = _SPACED_ARROW.split(text)
    return [name.strip() for name in (names if len(names) > 1 else text.split(">"))]


def find_columns(header: Sequence[str]) -> Columns | None:
    """None if these cells are not a header; ValueError if they are an ambiguous one."""
    names = [cell.strip().casefold() for cell in header]

    def named(wanted: set[str]) -> list[int]:
        return [column for column, name in enumerate(names) if name in wanted]

    texts = named({"text"}) or named(_TEXT_NAMES)
    paths = named({"path"}) or named(_PATH_NAMES)
    levels = sorted(
        (int(level[1]), column)
        for column, name in enumerate(names)
        if (level := _LEVEL_NAME.fullmatch(name))
    )
    if not texts or not (levels or paths):
        return None
    numbers = [number for number, _ in levels]
    whole_levels = numbers in (list(range(len(levels))), list(range(1, len(levels) + 1)))
    if len(texts) > 1 or not whole_levels or len(paths) + bool(levels) > 1:
        found = ", ".join(repr(cell) for cell in header)
        raise ValueError(f"cannot tell which of these columns to use: {found}. {EXPECTED}")
    return Columns(texts[0], tuple(paths or (column for _, column in levels)), bool(paths))
