import json
from pathlib import Path
from typing import Annotated

import typer

import hbench
from hbench.cli import options
from hbench.cli.tables import Reader, reads_tables
from hbench.views.plain import printable

app = typer.Typer(help="List, audit, name, fetch and export data sets.", no_args_is_help=True)

DatasetArgument = Annotated[str, typer.Argument(metavar="D", help=options.DATASET_HELP)]


@app.command("list")
def list_all() -> None:
    """List the names that --dataset takes."""
    from rich.console import Console

    from hbench.views.datasets import list_view

    Console().print(list_view(hbench.list_datasets()))


@app.command()
@reads_tables()
def show(
    read: Reader,
    dataset: Annotated[
        str | None,
        typer.Argument(metavar="[D]", help=f"{options.DATASET_HELP} Without it, --taxonomy alone."),
    ] = None,
    as_json: options.JsonOption = False,
) -> None:
    """Audit a data set: its sizes, its tree, and what would distort a score."""
    from rich.console import Console

    from hbench.views.datasets import audit_view

    audit = hbench.audit_dataset(read(dataset))
    if as_json:
        print(json.dumps(audit.as_dict(), indent=2))
    else:
        Console().print(audit_view(audit))


@app.command()
@reads_tables()
def add(read: Reader, name: str, path: str) -> None:
    """Give a name to a file or folder, and remember how to read it."""
    audit = hbench.add_dataset(name, read(path))
    print(
        printable(f"Added {name}, with {sum(audit.documents.values()):,} documents. {audit.note}")
    )


@app.command()
def remove(name: str) -> None:
    """Forget a name. Its files and runs stay."""
    hbench.remove_dataset(name)


@app.command()
def fetch(
    name: Annotated[str, typer.Argument(help="dbpedia, lshtc1-small, lshtc1-large or wos.")],
    download: Annotated[
        Path | None, typer.Option("--from", help="Your own download: a folder, zip or tar file.")
    ] = None,
) -> None:
    """Make a standard data set available by name."""
    print("\n".join(hbench.fetch_dataset(name, download)))


@app.command()
@reads_tables()
def export(
    read: Reader,
    dataset: DatasetArgument,
    folder: Annotated[Path, typer.Option("--output", "-o", help="The folder to write to.")],
    split: options.SplitOption = options.Split.test,
) -> None:
    """Write the splits and the taxonomy as files for other programs."""
    for file in hbench.export_dataset(read(dataset), folder, split=split.value):
        print(printable(str(file)))
