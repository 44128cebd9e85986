"""Predictions that another program wrote: a path, or a name that one node has, on each line."""

import csv
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import numpy as np

from hbench.data.columns import split_path
from hbench.data.files import bad_line, open_text
from hbench.errors import UsageError, suggestion
from hbench.records import Benchmark
from hbench.taxonomy import Taxonomy


def read_predictions(path: Path, benchmark: Benchmark) -> np.ndarray:
    lines = enumerate(map(str.strip, open_text(path)), start=1)
    # Passing over blank lines is safe: one that stood for a document leaves the count short.
    answers = {number: line for number, line in lines if line}
    if len(answers) != len(benchmark.truth):
        raise UsageError(
            f"{path} has {len(answers):,} predictions, and the {benchmark.split} split has "
            f"{len(benchmark.truth):,} documents. Write one line for each, with no header."
        )
    lookup, nodes = _Lookup(benchmark.taxonomy), []
    for number, answer in answers.items():
        try:
            nodes.append(lookup.node(answer))
        except LookupError as error:
            raise bad_line(path, number, str(error)) from None
    return np.array(nodes)


class _Lookup:
    def __init__(self, taxonomy: Taxonomy) -> None:
        self._taxonomy = taxonomy
        self._by_label: defaultdict[str, list[int]] = defaultdict(list)
        self._by_name: defaultdict[str, list[int]] = defaultdict(list)
        for node, name in enumerate(taxonomy.names):
            self._by_label[taxonomy.label(node)].append(node)
            self._by_name[name].append(node)

    def node(self, answer: str) -> int:
        found = self._matches(answer)
        if not found:  # A spreadsheet quotes a cell that holds a comma.
            with suppress(csv.Error, ValueError):
                [cell] = next(csv.reader([answer]))
                found = self._matches(cell.strip())
        if not found:
            known = self._by_label if ">" in answer else self._by_name
            raise LookupError(
                f"{answer[:200]!r} is not in the taxonomy.{suggestion(answer[:200], known)}"
            )
        if len(found) > 1:
            first, second = (repr(self._taxonomy.label(node)) for node in found[:2])
            raise LookupError(f"{answer!r} could be {first} or {second}. Write the whole path.")
        return found[0]

    def _matches(self, answer: str) -> list[int]:
        """A whole path wins over a name, so that a top category can always be given."""
        respaced = Taxonomy.SEPARATOR.join(split_path(answer))
        by_label = self._by_label.get(answer) or self._by_label.get(respaced)
        return by_label or self._by_name.get(answer, [])
