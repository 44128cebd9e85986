"""Predictions that another program wrote: a path, or a name that one node has, on each line."""

import json
from contextlib import suppress
from pathlib import Path

import numpy as np

from hbench.data.files import bad_line, read_lines
from hbench.data.names import Lookup
from hbench.data.tables.delimited import cells_of
from hbench.errors import UsageError
from hbench.records import Benchmark
from hbench.taxonomy import Taxonomy


def read_predictions(path: Path, benchmark: Benchmark, encoding: str | None) -> np.ndarray:
    lines = enumerate(map(str.strip, read_lines(path, encoding, "--predictions-encoding")), start=1)
    # Passing over blank lines is safe: one that stood for a document leaves the count short.
    answers = {number: line for number, line in lines if line}
    if len(answers) != len(benchmark.truth):
        raise UsageError(
            f"{path} has {len(answers):,} predictions, and the {benchmark.split} split has "
            f"{len(benchmark.truth):,} documents. Write one line for each, with no header."
        )
    lookup, nodes = Lookup(benchmark.taxonomy), []
    for number, answer in answers.items():
        # A spreadsheet quotes a cell that holds a comma.
        quoted = not lookup.matches(answer) and len(cells := cells_of(answer, ",")) == 1
        try:
            nodes.append(_node(cells[0] if quoted else answer, lookup, benchmark.taxonomy))
        except ValueError as error:
            raise bad_line(path, number, str(error)) from None
    return np.array(nodes)


def _node(answer: str, lookup: Lookup, taxonomy: Taxonomy) -> int:
    # `datasets export` writes paths as JSON lists where a name holds a separator.
    if answer.startswith("[") and not lookup.matches(answer):
        with suppress(ValueError, KeyError, TypeError, RecursionError):
            if names := json.loads(answer):
                return taxonomy.node(names)
    return lookup.node(answer)
