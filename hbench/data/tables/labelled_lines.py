"""fastText's and LibMultiLabel's lines, as the rows of a table of labels and text."""

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from hbench.data.files import TextFile, bad_line
from hbench.data.tables.columns import label_columns, text_columns
from hbench.data.tables.delimited import unquoted
from hbench.data.tables.table import Table
from hbench.data.tables.typed import Rows

Form = Callable[[str], tuple[list[str], str]]
"""A line's labels and text. Raises ValueError with the cause."""

_PREFIX = "__label__"
_FASTTEXT_LABEL = re.compile(rf"(?<!\S){_PREFIX}(\S+)\s*")
_WORDS_IN_A_HEADING = 4


class Lines(NamedTuple):
    """A source for `open_table`. Without a form, it is a table like any other."""

    file: TextFile
    form: Form | None


def form_of(head: list[str], table: Table) -> Form | None:
    """By a file's first lines. The user who names columns has a table with a header."""
    lines = [line for line in head if not line.isspace()]
    if not lines or table.text or table.label:
        return None
    if _FASTTEXT_LABEL.search(lines[0]):
        return fasttext
    tabs = max(line.rstrip().count("\t") for line in lines)
    alike = tabs in (1, 2) and all(line.count("\t") >= tabs for line in lines)
    if alike and _is_libmultilabel(form := _libmultilabel(tabs), lines):
        return form
    return None


def rows_of(file: TextFile, form: Form) -> Rows:
    yield 0, ["labels", "text"]
    for number, line in enumerate(file.lines(), start=1):
        if not line.isspace():
            try:
                yield number, form(line)
            except ValueError as error:
                raise bad_line(file.path, number, str(error)) from None


def fasttext(line: str) -> tuple[list[str], str]:
    """A label may stand anywhere in the line."""
    parts = _FASTTEXT_LABEL.split(line) if _PREFIX in line else [line]
    return parts[1::2], "".join(parts[::2])


def _libmultilabel(tabs: int) -> Form:
    def form(line: str) -> tuple[list[str], str]:
        cells = line.split("\t", tabs)
        if len(cells) <= tabs:
            raise ValueError(f"expected {'an id, ' * (tabs - 1)}labels and a text, parted by tabs.")
        return unquoted(cells[-2]).split(), unquoted(cells[-1].rstrip())

    return form


def _is_libmultilabel(form: Form, lines: list[str]) -> bool:
    """It has no mark of its own, so whatever could be another table is not taken for it."""
    rows = list(map(form, lines))
    (first_labels, first_text), *others = rows
    cut = [line.split("\t") for line in lines]
    if any(label_columns(cells, ()) and text_columns(cells, ()) for cells in cut):
        return False
    headless = any(set(first_labels) & set(labels) for labels, _ in others) or (
        len(first_text.split()) > _WORDS_IN_A_HEADING and not label_columns(cut[0], ())
    )
    text_is_last = sum(len(text.split()) - len(labels) for labels, text in rows) > 0
    sets = Counter(tuple(labels) for labels, _ in rows)
    uses = Counter(label for labels in sets for label in labels)
    # `Men > Shoes` and `Home Office` are one label each: a sign, or words that never part.
    signs = any(not any(map(str.isalnum, label)) for label in uses)
    phrases = [count for labels, count in sets.items() if len(labels) > 1]
    fixed = max(phrases, default=0) > 1 and max(uses.values()) == 1
    return bool(uses) and headless and text_is_last and not (signs or fixed)
