import sys
from enum import StrEnum
from typing import Annotated

import typer

import hbench
from hbench.cli import options


class Format(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"
    markdown = "markdown"
    latex = "latex"


def board(
    dataset: options.DatasetOption = "icd10",
    split: options.SplitOption = options.Split.test,
    classes: options.ClassesOption = None,
    sort: Annotated[str, typer.Option(metavar="METRIC", help="A metric or a cost.")] = "accuracy",
    output: Annotated[Format, typer.Option("--format", help="How to print it.")] = Format.table,
    fingerprint: Annotated[
        str | None,
        typer.Option(metavar="HEX", help="Show the runs on another version of the data."),
    ] = None,
    published: Annotated[
        bool, typer.Option("--published", help="Show only what others have published.")
    ] = False,
    reference: options.ReferenceOption = True,
    db: options.DatabaseOption = None,
) -> None:
    """Show the leaderboard of a data set."""
    from rich.console import Console

    from hbench.views.formats import WRITERS, published_as
    from hbench.views.plain import printable
    from hbench.views.terminal import BoardTable, published_view

    if published:
        tables = hbench.published_results()
        if output is Format.table:
            Console().print(*(part for table in tables for part in published_view(table)), sep="\n")
        else:
            print(published_as(output, tables), end="")
        return
    found = hbench.board(
        dataset,
        split=split.value,
        classes=classes,
        sort=sort,
        fingerprint=fingerprint,
        reference=reference,
        db=db,
    )
    if output is Format.table:
        Console().print(BoardTable(found))
        return
    print(WRITERS[output](found), end="")
    for note in found.notes:
        print(printable(note), file=sys.stderr)
