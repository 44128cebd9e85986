"""Predictions beside the columns that came with them, as CSV, TSV or JSON Lines."""

import csv
import json
import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import IO, Any

from hbench.taxonomy import Taxonomy
from hbench.views.plain import defused, printable

FORMATS = ("csv", "tsv", "jsonl")

Guesses = Sequence[tuple[Sequence[str], float | None]]

# The first two of each are always written, and the others where the taxonomy has titles.
_OF_A_LABEL = ("path", "confidence", "node_id", "node_title")
_OF_A_SET = ("labels", "confidences", "node_ids", "node_titles")
_DECORATION = re.compile(r"^(?:predicted_)+|_\d+$")
_LONGEST_LINE = 2**25


def write_predictions(
    output: IO[str],
    kind: str,
    header: list[str],
    taxonomy: Taxonomy,
    places: int | None,
    rows: Iterable[tuple[Sequence[Any], Guesses]],
) -> int:
    """Each of the `places` gets columns; without, the guesses are a set, and each column a list.

    Returns the number of rows.
    """
    width = 4 if taxonomy.has_titles else 2
    added = list(_OF_A_SET[:width])
    if places:
        endings = ["", *(f"_{place}" for place in range(2, places + 1))]
        added = [name + ending for ending in endings for name in _OF_A_LABEL[:width]]
    while {name.strip().casefold() for name in header} & set(added):
        added = [f"predicted_{name}" for name in added]
    names, count = header + added, 0
    keys = _distinct(names)
    table = csv.writer(output, delimiter="\t" if kind == "tsv" else ",", lineterminator="\n")
    on_screen = output.isatty()

    def cell(value: Any) -> Any:
        text = json.dumps(value, ensure_ascii=False) if isinstance(value, tuple) else value
        return defused(printable(text) if on_screen else text) if isinstance(text, str) else text

    if kind != "jsonl":
        table.writerow(map(cell, names))
    for cells, guesses in rows:
        found = [_described(taxonomy, *guess) for guess in guesses]
        if places:
            values = [*cells, *chain.from_iterable(found)]
        else:
            values = [*cells, *(tuple(each[column] for each in found) for column in range(width))]
        values += [None] * (len(names) - len(values))
        if kind == "jsonl":
            record = dict(zip(keys, map(_for_json, values), strict=True))
            output.write(json.dumps(record, ensure_ascii=False) + "\n")
        else:
            table.writerow(map(cell, values))
        count += 1
    return count


def is_predictions(path: Path) -> bool:
    """Whether the file's last columns are those that `write_predictions` adds."""
    with suppress(OSError, ValueError, csv.Error), path.open(encoding="utf-8") as file:
        first = file.readline(_LONGEST_LINE)
        if path.suffix.lower() == ".jsonl":
            names = list(record) if isinstance(record := json.loads(first), dict) else []
        else:
            file.seek(0)
            names = next(csv.reader(file, delimiter="\t" if path.suffix.lower() == ".tsv" else ","))
        last = tuple(_DECORATION.sub("", name) for name in names[-4:])
        return any(last == added or last[-2:] == added[:2] for added in (_OF_A_LABEL, _OF_A_SET))
    return False


def _described(taxonomy: Taxonomy, path: Sequence[str], confidence: float | None) -> list[Any]:
    values = [Taxonomy.SEPARATOR.join(path), confidence and round(confidence, 4)]
    if taxonomy.has_titles:
        values += [path[-1], taxonomy.titles[taxonomy.node(path)]] if path else ["", ""]
    return values


def _distinct(names: list[str]) -> list[str]:
    """An object would keep only one of two columns with one name."""
    keys: dict[str, None] = {}
    for name in names:
        while name in keys:
            name += "_"
        keys[name] = None
    return list(keys)


def _for_json(value: Any) -> Any:
    if value is None or isinstance(value, str | int):
        return value
    if hasattr(value, "tolist"):
        return _for_json(value.tolist())
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return list(map(_for_json, value))
    if isinstance(value, dict):
        return {str(key): _for_json(each) for key, each in value.items()}
    text = value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
    return None if text in ("<NA>", "NaT") else text
