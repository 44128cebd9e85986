from pathlib import Path
from typing import Annotated

import typer

import hbench
from hbench.cli import options

app = typer.Typer(help="Work with data sets.", no_args_is_help=True)


@app.command()
def export(
    dataset: Annotated[str, typer.Argument(metavar="D", help=options.DATASET_HELP)],
    folder: Annotated[Path, typer.Option("--output", "-o", help="The folder to write to.")],
    split: options.SplitOption = options.Split.test,
) -> None:
    """Write the training and scored splits as CSV, for another program."""
    for file in hbench.export_dataset(dataset, folder, split=split.value):
        print(file)
