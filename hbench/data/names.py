"""Category names and paths as people write them."""

import re
import unicodedata
from collections import defaultdict

from hbench.errors import suggestion
from hbench.taxonomy import Taxonomy

Path = tuple[str, ...]

# Spaced, so that a name such as "Screens >50in" stays whole.
_SPACED_ARROW = re.compile(r"(?:^|\s)>(?=\s|$)")
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\ufeff\u2060"))


def clean_name(name: str) -> str:
    """Without the differences that nobody can see."""
    return " ".join(unicodedata.normalize("NFC", name.translate(_INVISIBLE)).split())


def split_path(text: str, separator: str | None) -> list[str]:
    if separator == Taxonomy.SEPARATOR:
        names = _SPACED_ARROW.split(text)
        return names if len(names) > 1 else re.split(r"(?<=\S)>|>(?=\s)", text)
    if separator == "/":
        text = text.strip().removeprefix("/")
    return text.split(separator) if separator else [text]


class Lookup:
    """Finds a node by its path (`A > B`), or by a name that only it has."""

    def __init__(self, taxonomy: Taxonomy) -> None:
        self._taxonomy = taxonomy
        self._by_label: defaultdict[str, list[int]] = defaultdict(list)
        self._by_name: defaultdict[str, list[int]] = defaultdict(list)
        for node, name in enumerate(taxonomy.names):
            self._by_label[clean_name(taxonomy.label(node))].append(node)
            self._by_name[clean_name(name)].append(node)

    def matches(self, text: str) -> list[int]:
        """A whole path wins over a name, so that a top category can always be given."""
        text = clean_name(text)
        respaced = Taxonomy.SEPARATOR.join(map(str.strip, text.split(">")))
        by_label = self._by_label.get(text) or self._by_label.get(respaced)
        return by_label or self._by_name.get(text, [])

    def node(self, text: str) -> int:
        """Raises ValueError with the cause unless there is just one."""
        found, text = self.matches(text), text[:200]
        if len(found) > 1:
            first, second = (repr(self._taxonomy.label(node)) for node in found[:2])
            raise ValueError(f"{text!r} could be {first} or {second}. Write the whole path.")
        if found:
            return found[0]
        if all(map(self.matches, re.split(r"[;|,]", text))):
            raise ValueError(f"{text!r} is several labels. hbench needs one for each document.")
        known = self._by_label if ">" in text else self._by_name
        raise ValueError(f"{text!r} is not in the taxonomy.{suggestion(text, known)}")
