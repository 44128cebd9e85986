"""Predictions beside the columns that came with them, as CSV, TSV or JSON Lines."""

import csv
import json
from collections.abc import Iterable, Sequence
from typing import IO, Any

from hbench.taxonomy import Taxonomy
from hbench.views.plain import defused, printable

FORMATS = ("csv", "tsv", "jsonl")

Guesses = Sequence[tuple[Sequence[str], float | None]]


def write_predictions(
    output: IO[str],
    kind: str,
    header: list[str],
    top: int,
    rows: Iterable[tuple[Sequence[Any], Guesses]],
) -> int:
    """Returns the number of rows."""
    added = [
        name + f"_{place}" * (place > 1)
        for place in range(1, top + 1)
        for name in ("path", "confidence")
    ]
    while {name.strip().casefold() for name in header} & set(added):
        added = [f"predicted_{name}" for name in added]
    names, count = header + added, 0
    table = csv.writer(output, delimiter="\t" if kind == "tsv" else ",", lineterminator="\n")
    on_screen = output.isatty()

    def cell(value: Any) -> Any:
        text = json.dumps(value, ensure_ascii=False) if isinstance(value, tuple) else value
        return defused(printable(text) if on_screen else text) if isinstance(text, str) else text

    if kind != "jsonl":
        table.writerow(map(cell, names))
    for cells, guesses in rows:
        values = list(cells)
        for path, confidence in guesses:
            values += [Taxonomy.SEPARATOR.join(path), confidence and round(confidence, 4)]
        values += [None] * (len(names) - len(values))
        if kind == "jsonl":
            output.write(
                json.dumps(dict(zip(names, values, strict=True)), ensure_ascii=False) + "\n"
            )
        else:
            table.writerow(map(cell, values))
        count += 1
    return count
