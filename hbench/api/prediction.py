"""Applying a saved model to a file."""

import os
import sys
from contextlib import nullcontext, redirect_stdout
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from hbench.api.sources import DatasetName, as_table
from hbench.contract import RANKED
from hbench.data.files import STANDARD_INPUT
from hbench.errors import UsageError
from hbench.models.inputs import open_input
from hbench.models.model import Model
from hbench.output import checked_output, replacing
from hbench.views.predictions import FORMATS, is_predictions, write_predictions


def predict(
    model: str | os.PathLike[str],
    documents: DatasetName,
    output: str | os.PathLike[str] | None = None,
    *,
    top: int | None = None,
    min_confidence: float = 0,
    trust: bool = False,
) -> int:
    """Stream a table, or a .txt file of lines, to `output` with the path and confidence added.

    A model of sets adds lists of labels and confidences. Without `output`, CSV goes to standard
    output. Returns the number of rows.
    """
    table, inputs = as_table(documents), [Path(model).expanduser()]
    if isinstance(table.source, str | os.PathLike):
        table = replace(table, source=Path(table.source).expanduser())
        inputs.append(Path("/dev/stdin") if table.source == STANDARD_INPUT else table.source)
    target = (
        checked_output(output, "a file of predictions", is_predictions, inputs) if output else None
    )
    kind = (target.suffix[1:].lower() if target else "") or "csv"
    if kind not in FORMATS:
        raise UsageError(f"hbench writes {', '.join(FORMATS)}, not {kind}. Rename {target}.")
    stdout = sys.stdout
    # What a plugin prints must not land among the rows.
    with nullcontext() if target else redirect_stdout(sys.stderr):
        loaded = Model(model, trust=trust)
        if (top or 1) > (most := max(RANKED, loaded.manifest.ranked)):
            raise UsageError(f"--top can be at most {most}.")
        places = None if loaded.multilabel else top or 1
        header, batches = open_input(table, loaded.manifest, typed=kind == "jsonl")
        rows = (
            row
            for cells, texts in batches
            for row in zip(
                cells, loaded.predict(texts, top=top, min_confidence=min_confidence), strict=True
            )
        )
        first = list(islice(rows, 1))  # Most mistakes show here, before anything is written.
        with replacing(target) if target else nullcontext(stdout) as file:
            return write_predictions(
                file, kind, header, loaded.taxonomy, places, chain(first, rows)
            )
