"""Predictions that another program wrote, with a line for each document."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from hbench.contract import RANKED
from hbench.data.files import bad_line, read_lines
from hbench.data.names import Lookup
from hbench.data.tables.delimited import cells_of
from hbench.data.tables.typed import as_cell
from hbench.errors import UsageError
from hbench.labels import Predictions, are_sets, label_matrix, matrix_of_sets, settled_labels
from hbench.records import Benchmark

# `predict` adds the prefix where its input has a column of that name, which holds the truth.
_LABELS_KEY = re.compile(r"(?:predicted_)*labels")

_Answer = tuple[list[int], list[int] | None]
"""A document's labels, and its ranking if it has one."""


def read_predictions(path: Path, benchmark: Benchmark, encoding: str | None) -> Predictions:
    texts = map(str.strip, read_lines(path, encoding, "--predictions-encoding"))
    # Passing over blank lines is safe: one that stood for a document leaves the count short.
    lines = {number: line for number, line in enumerate(texts, start=1) if line}
    if len(lines) != (documents := benchmark.truth.shape[0]):
        raise UsageError(
            f"{path} has {len(lines):,} predictions, and the {benchmark.split} split has "
            f"{documents:,} documents. Write one line for each, with no header."
        )
    taxonomy, sets = benchmark.taxonomy, are_sets(benchmark.truth)
    lookup, answers = Lookup(taxonomy), list[_Answer]()
    for number, line in lines.items():
        try:
            answers.append(_checked(_answer(line, lookup, sets), sets))
            if (answers[-1][1] is None) != (answers[0][1] is None):
                raise ValueError("give a ranking on every line, or on none.")
        except ValueError as error:
            raise bad_line(path, number, str(error)) from None

    ranking = None
    if answers[0][1] is not None:
        rankings = [(ranked or [])[:RANKED] for _, ranked in answers]
        ranking = np.full((documents, max(1, *map(len, rankings))), -1)
        for row, ranked in zip(ranking, rankings, strict=True):
            row[: len(ranked)] = ranked
    if not sets:
        return Predictions(np.array([labels[0] for labels, _ in answers]), ranking)
    chosen = matrix_of_sets((labels for labels, _ in answers), len(taxonomy))
    # A program that lists every ancestor is read as such a data set is.
    chosen = settled_labels({"": chosen}, taxonomy)[""]
    return Predictions(label_matrix(chosen, len(taxonomy)), ranking)


def _answer(line: str, lookup: Lookup, sets: bool) -> _Answer:
    value: Any = line
    if line[0] in '"[{' and not lookup.matches(line):
        # A spreadsheet quotes a cell that holds a comma.
        value = cells[0] if line[0] == '"' and len(cells := cells_of(line, ",")) == 1 else line
        if value.startswith(("[", "{")) and not lookup.matches(value):
            with suppress(ValueError, RecursionError):
                value = json.loads(value)

    def nodes(labels: Any) -> list[int]:
        """Each is a name, a path as text, or a path as a list."""
        if not isinstance(labels, list):
            raise ValueError(f"expected a list of labels, not {json.dumps(labels)[:40]}.")
        cells = map(as_cell, labels)
        return [lookup.node(c if isinstance(c, str) else tuple(map(str, c))) for c in cells]

    if not isinstance(value, dict):
        return nodes(value if sets and isinstance(value, list) else [value]), None
    if not (key := max(filter(_LABELS_KEY.fullmatch, value), key=len, default=None)):
        raise ValueError('expected {"labels": [...]}, with or without "ranking": [...].')
    return nodes(value[key]), None if value.get("ranking") is None else nodes(value["ranking"])


def _checked(answer: _Answer, sets: bool) -> _Answer:
    labels, ranking = answer
    if ranking and len(set(ranking)) < len(ranking):
        raise ValueError("a label is in this ranking twice, which would count its hit twice.")
    if not sets and len(labels) != 1:
        raise ValueError(f"this data has one label on a document, and this line has {len(labels)}.")
    if not sets and ranking is not None and ranking[:1] != labels:
        raise ValueError("the ranking must begin with the label.")
    return answer
