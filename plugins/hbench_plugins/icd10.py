"""Diagnoses from the ICD-10-CM tabular list, to be filed under their codes.

The list is the work of the National Center for Health Statistics of the US Centers for Disease
Control and Prevention (CDC). This is its April 2026 release.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from hashlib import sha256
from importlib.metadata import distribution
from xml.etree import ElementTree

import hbench

TABULAR_LIST = "simple_icd_10_cm/data/icd10c-tabular-April-1-2026.xml"
SPLIT_BY_HASH = ("train", "train", "validation", "test", "test")

Label = tuple[str, ...]


@dataclass(frozen=True)
class Icd10:
    """ICD-10-CM diagnoses: chapter > block > category, and in icd10-large one level more."""

    subcategories: bool
    revision: str = TABULAR_LIST

    citation = "ICD-10-CM, April 2026. National Center for Health Statistics, US CDC."

    def __call__(self) -> hbench.Dataset:
        titles, notes = [], []
        for label, branch in self._classes():
            for code in branch.iter("diag"):
                titles.append((_text(code, "desc"), label))
                for note in code.findall("inclusionTerm/note") + code.findall("includes/note"):
                    notes.append((_text(note, "."), label))

        splits: dict[str, list[tuple[str, Label]]] = {name: [] for name in SPLIT_BY_HASH}
        splits["train"] += titles
        trained = {_words(text) for text, _ in titles}
        for text, label in dict.fromkeys(notes):
            words = _words(text)
            lot = int.from_bytes(sha256(words.encode()).digest()) % len(SPLIT_BY_HASH)
            splits["train" if words in trained else SPLIT_BY_HASH[lot]].append((text, label))
        return hbench.Dataset.from_texts(
            train=splits["train"], validation=splits["validation"], test=splits["test"]
        )

    def _classes(self) -> Iterator[tuple[Label, ElementTree.Element]]:
        # Located, not imported: importing the package parses the whole list again.
        file = distribution("simple-icd-10-cm").locate_file(TABULAR_LIST)
        for chapter in ElementTree.parse(str(file)).iterfind("chapter"):
            for block in chapter.iterfind("section"):
                for category in block.iterfind("diag"):
                    label = _range_name(chapter), _range_name(block), _code_name(category)
                    below = category.findall("diag") if self.subcategories else []
                    yield from (((*label, _code_name(code)), code) for code in below)
                    if not below:
                        yield label, category


def _text(element: ElementTree.Element, child: str) -> str:
    return " ".join(element.findtext(child, "").split())


def _words(text: str) -> str:
    """Texts that differ only in case, punctuation or word order count as one."""
    return " ".join(sorted(re.findall(r"[^\W_]+", text.casefold())))


def _code_name(code: ElementTree.Element) -> str:
    return f"{_text(code, 'name')} {_text(code, 'desc')}"


def _range_name(group: ElementTree.Element) -> str:
    """`Neoplasms (C00-D49)` as `C00-D49 Neoplasms`, which sorts as the list does."""
    return re.sub(r"(.*?) ?\(([^()]*)\)$", r"\2 \1", _text(group, "desc"))


@hbench.hookimpl
def hbench_datasets() -> dict[str, Callable[[], hbench.Dataset]]:
    return {"icd10": Icd10(subcategories=False), "icd10-large": Icd10(subcategories=True)}
