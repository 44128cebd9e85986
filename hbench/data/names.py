"""Category names and paths as people write them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from hbench.data.limits import MAX_DEPTH
from hbench.errors import suggestion
from hbench.taxonomy import Taxonomy

Path = tuple[str, ...]

LABEL_MARKS = ";|, "
"""What people put between the labels in one cell."""

# Spaced, so that a name such as "Screens >50in" stays whole.
_SPACED_ARROW = re.compile(r"(?:^|\s)>(?=\s|$)")
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\ufeff\u2060"))


def clean_name(name: str) -> str:
    """Without the differences that nobody can see."""
    if not name.isascii():
        name = unicodedata.normalize("NFC", name.translate(_INVISIBLE))
    return " ".join(name.split())


def cut_labels_at(mark: str) -> str:
    return f"In a table, pass --label-separator '{mark}'."


def split_path(text: str, separator: str | None) -> list[str]:
    if separator == Taxonomy.SEPARATOR:
        names = _SPACED_ARROW.split(text)
        return names if len(names) > 1 else re.split(r"(?<=\S)>|>(?=\s)", text)
    if separator == "/":
        text = text.strip().removeprefix("/")
    return text.split(separator) if separator else [text]


class Lookup:
    """Finds a node by its id, its title, or a path of either (`A > B`) through any parent."""

    def __init__(self, taxonomy: Taxonomy) -> None:
        self._taxonomy = taxonomy
        self._by_name = _index(taxonomy.names)
        self._by_title = _index(taxonomy.titles) if taxonomy.has_titles else {}

    def matches(self, label: str | Path) -> list[int]:
        """A whole path wins over a name, so that a top category can always be given.

        An id wins over a title.
        """
        if not isinstance(label, str):
            found = self._named(label[0]) if len(label) == 1 else self._follow(label)
            return found or self.matches(Taxonomy.SEPARATOR.join(label))
        return (">" in label and self._follow(label.split(">"), joint=">")) or self._named(label)

    def find(self, label: str | Path) -> int | None:
        """None for an unknown label. Raises ValueError with the cause if it is not just one."""
        if len(found := self.matches(label)) == 1:
            return found[0]
        text = _written(label)
        if found:
            tree = self._taxonomy
            first, second = (repr(tree.label(node)) for node in found[:2])
            mend = "Write its id." if tree.has_titles else "Write the whole path."
            raise ValueError(f"{text[:200]!r} could be {first} or {second}. {mend}")
        for mark in LABEL_MARKS.strip():
            if mark in text and all(map(self.matches, filter(str.strip, text.split(mark)))):
                raise ValueError(f"{text[:200]!r} is several labels. {cut_labels_at(mark)}")
        return None

    def node(self, label: str | Path) -> int:
        """As `find`, but an unknown label is an error too."""
        if (node := self.find(label)) is None:
            raise ValueError(self.unknown(label))
        return node

    def unknown(self, label: str | Path) -> str:
        """Says that it is, with the nearest known label."""
        text, tree = _written(label)[:200], self._taxonomy
        known: Iterable[str] = [*self._by_name, *self._by_title]
        if ">" in text:
            nodes = range(len(tree))
            known = {*map(tree.label, nodes), *map(tree.title_label, nodes)}
        return f"{text!r} is not in the taxonomy.{suggestion(text, known)}"

    def _named(self, text: str) -> list[int]:
        text = clean_name(text)
        named = self._by_name.get(text) or self._by_title.get(text, [])
        if len(named) < 2:
            return named
        return [node for node in named if self._taxonomy.parents[node] == Taxonomy.ROOT] or named

    def _follow(self, steps: Sequence[str], joint: str | None = None) -> list[int]:
        """The nodes at the end of a path. If it was cut at `joint`, a name may span steps."""
        if len(steps) > 2 * MAX_DEPTH:
            return []
        reached = [{Taxonomy.ROOT}]
        for stop in range(1, len(steps) + 1):
            reached.append(set())
            for start in range(stop) if joint else [stop - 1]:
                name = clean_name((joint or "").join(steps[start:stop])) if reached[start] else ""
                for parent in reached[start]:
                    reached[stop].update(self._children.get((parent, name), ()))
        return sorted(reached[-1])

    @cached_property
    def _children(self) -> dict[tuple[int, str], list[int]]:
        """By any parent, and by id or else title."""
        parents = [[parent] for parent in self._taxonomy.parents.tolist()]
        for node, parent in self._taxonomy.extra_edges.tolist():
            parents[node].append(parent)

        def under_parents(index: Mapping[str, list[int]]) -> dict[tuple[int, str], list[int]]:
            children = defaultdict(list)
            for name, nodes in index.items():
                for node in nodes:
                    for parent in parents[node]:
                        children[parent, name].append(node)
            return children

        return under_parents(self._by_title) | under_parents(self._by_name)


def _index(names: Sequence[str]) -> dict[str, list[int]]:
    nodes = defaultdict(list)
    for node, name in enumerate(names):
        nodes[clean_name(name)].append(node)
    return dict(nodes)


def _written(label: str | Path) -> str:
    return label if isinstance(label, str) else Taxonomy.SEPARATOR.join(label)
