"""What a taxonomy file says, before any of it is checked or ordered."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from pathlib import Path

from hbench.data.files import bad_line
from hbench.data.limits import MAX_CLASSES
from hbench.errors import UsageError

Lines = dict[int, str]
"""By line number, without blank lines and comments."""

_NOT_CATEGORIES = ("# ", "```", "sep=")
_MAX_LINES = 10 * MAX_CLASSES
_JOINT = "\x1f"  # White space, so no cleaned name holds it.


@dataclass
class Listing:
    """Nodes are known by keys: an id or, where names may repeat, a whole path."""

    source: str
    nodes: set[str] = field(default_factory=set)
    """Those in `edges` need not be here."""
    edges: list[tuple[str, str]] = field(default_factory=list)
    """(parent, child). A node that is its own parent is at the top."""
    titles: dict[str, str] = field(default_factory=dict)
    descriptions: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """What was chosen in reading it."""
    annotated: bool = False
    """Whether the form has a place for titles or descriptions, filled or not."""

    def add_path(self, path: Sequence[str]) -> str:
        """Returns the key of its last node."""
        keys = list(accumulate(path, lambda above, name: above + _JOINT + name))
        self.edges += (edge for edge in pairwise(keys) if edge[1] not in self.nodes)
        self.nodes.update(keys)
        return keys[-1]

    def describe(self, key: str, title: str, description: str = "") -> None:
        """Raises ValueError if it was described otherwise before."""
        if title and self.titles.setdefault(key, title) != title:
            both = f"{self.titles[key][:80]!r} and {title[:80]!r}"
            raise ValueError(f"{name_of(key)!r} has two titles, {both}. Keep one.")
        if description and self.descriptions.setdefault(key, description) != description:
            raise ValueError(f"{name_of(key)!r} has two descriptions. Keep one.")

    def tops(self) -> set[str]:
        below = {child for parent, child in self.edges if child != parent}
        return self.nodes.union(parent for parent, _ in self.edges) - below

    def drop_root(self, labels: Collection[str]) -> None:
        """A lone top node named Root is no category, and would count as a hit for any answer."""
        named = {parent for parent, _ in self.edges if parent.casefold() == "root"}
        if len(named) == 1 and self.tops() == named and (root := named.pop()) not in labels:
            self.nodes.update(child for parent, child in self.edges if parent == root)
            self.nodes.discard(root)
            self.edges = [edge for edge in self.edges if edge[0] != root]


def name_of(key: str) -> str:
    return key.rpartition(_JOINT)[2]


def numbered(path: Path, texts: Iterable[str]) -> Lines:
    lines = {}
    for number, text in enumerate(texts, start=1):
        if (text := text.rstrip()) and not text.startswith(_NOT_CATEGORIES):
            lines[number] = text
        if number > _MAX_LINES:
            raise bad_line(path, number, f"the limit is {_MAX_LINES:,} lines.")
    if not lines:
        raise UsageError(f"{path} is empty.")
    return lines


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
