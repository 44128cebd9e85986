import sys
from pathlib import Path
from typing import Annotated

import typer

import hbench
from hbench.cli import options
from hbench.cli.tables import Reader, reads_tables
from hbench.data import DEFAULT_DATASET
from hbench.views.plain import printable


@reads_tables()
@options.takes_resources(*options.LIMITS)
def train(
    read: Reader,
    method: options.MethodArgument,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL", help="The file to write.")
    ],
    dataset: options.DatasetOption = DEFAULT_DATASET,
    param: options.ParamOption = None,
    seed: options.SeedOption = 0,
    *,
    resources: options.Resources,
) -> None:
    """Train a method and save it as a model file."""
    trained = hbench.train(
        method,
        output,
        dataset=read(dataset),
        params=options.assignments("--param", param, options.one_value),
        seed=seed,
        **resources,
    )
    print(printable(f"Saved {trained.path}, trained on {trained.documents:,} documents."))
    accuracy = trained.metrics["accuracy"]
    print(f"Confidences are calibrated on {trained.held_out:,} held out (accuracy {accuracy:.3f}).")


@reads_tables("text", "encoding", "sheet")
def predict(
    read: Reader,
    model: Annotated[Path, typer.Argument(help="A file from `hbench train`.")],
    documents: Annotated[
        str, typer.Argument(metavar="INPUT", help="A table; or lines of text, as a .txt file or -.")
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="A .csv, .tsv or .jsonl file."),
    ] = None,
    top: Annotated[int, typer.Option(metavar="K", help="How many paths to give.")] = 1,
    min_confidence: Annotated[
        float, typer.Option(metavar="P", help="Back off to the deepest ancestor that is this sure.")
    ] = 0,
    trust: Annotated[
        bool, typer.Option("--trust", help="Let a third party's model run code as it loads.")
    ] = False,
) -> None:
    """Add a path and a confidence to each row of a table or line of text."""
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    hbench.predict(
        model, read(documents), output, top=top, min_confidence=min_confidence, trust=trust
    )
