import sys
from pathlib import Path
from typing import Annotated

import typer

import hbench
from hbench.cli import options
from hbench.cli.tables import Reader, reads_tables
from hbench.data import DEFAULT_DATASET
from hbench.views.plain import printable

_DATASET_HELP = (
    f"{options.DATASET_HELP} [default: {DEFAULT_DATASET}; with --taxonomy, its classes alone]"
)


@reads_tables()
@options.takes_resources(*options.LIMITS)
def train(
    read: Reader,
    method: options.MethodArgument,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL", help="The file to write.")
    ],
    dataset: Annotated[str | None, options.dataset_option(_DATASET_HELP)] = None,
    param: options.ParamOption = None,
    seed: options.SeedOption = 0,
    *,
    resources: options.Resources,
) -> None:
    """Train a method and save it as a model file."""
    table = read(dataset)
    trained = hbench.train(
        method,
        output,
        dataset=table if dataset is not None or table.taxonomy else read(DEFAULT_DATASET),
        params=options.assignments("--param", param, options.one_value),
        seed=seed,
        **resources,
    )
    taught = f"{trained.documents:,} documents" if trained.documents else "the taxonomy alone"
    print(printable(f"Saved {trained.path}, trained on {taught}."))
    print(trained.calibration)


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
    top: Annotated[
        int | None,
        typer.Option(metavar="K", help="Give the K best paths, not the best one or the set."),
    ] = None,
    min_confidence: Annotated[
        float,
        typer.Option(
            metavar="P", help="Back off to an ancestor this sure, or drop a set's other labels."
        ),
    ] = 0,
    trust: Annotated[
        bool, typer.Option("--trust", help="Let a third party's model run code as it loads.")
    ] = False,
) -> None:
    """Add labels and confidences to each row of a table or line of text."""
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    hbench.predict(
        model, read(documents), output, top=top, min_confidence=min_confidence, trust=trust
    )
