import json
from pathlib import Path
from typing import Annotated

import typer

import hbench
from hbench.cli import options
from hbench.cli.tables import Reader, reads_tables
from hbench.data import DEFAULT_DATASET


@reads_tables()
def score(
    read: Reader,
    predictions: Annotated[
        Path, typer.Argument(help="A line for each document: a path (A > B) or a unique name.")
    ],
    dataset: options.DatasetOption = DEFAULT_DATASET,
    split: options.SplitOption = options.Split.test,
    record: Annotated[
        str | None, typer.Option(metavar="NAME", help="Put it on the board under this name.")
    ] = None,
    predictions_encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="Of the predictions, if they are not UTF-8.")
    ] = None,
    db: options.DatabaseOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Score the predictions of any other program."""
    from rich.console import Console

    from hbench.views.terminal import metrics_table

    metrics = hbench.score(
        predictions,
        read(dataset),
        split=split.value,
        record=record,
        db=db,
        predictions_encoding=predictions_encoding,
    )
    if as_json:
        print(json.dumps({"metrics": metrics}, indent=2))
    else:
        Console().print(metrics_table(metrics))
