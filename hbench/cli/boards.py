import sys
from dataclasses import asdict
from typing import Annotated, Any

import typer

import hbench
from hbench.cli import options
from hbench.cli.output import Format, FormatOption, print_as
from hbench.data import DEFAULT_DATASET
from hbench.errors import UsageError
from hbench.views.plain import printable


def board(
    dataset: options.DatasetOption = DEFAULT_DATASET,
    split: options.SplitOption = options.Split.test,
    classes: options.ClassesOption = None,
    sort: options.SortOption = None,
    output: FormatOption = Format.table,
    method: options.MethodFilter = None,
    max_seconds: options.SecondsFilter = None,
    max_memory: options.MemoryFilter = None,
    history: Annotated[bool, typer.Option("--history", help="List every run, unranked.")] = False,
    pivot: Annotated[
        str | None, typer.Option(metavar="KEY", help="Lay out a grid with this parameter across.")
    ] = None,
    cell: Annotated[
        list[str] | None,
        typer.Option(
            metavar="METRIC",
            help="For --pivot. [default: macro_f1_mean, with h_f or, on sets, micro_f]",
        ),
    ] = None,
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
    if (pivot and history) or (cell and not pivot):
        raise UsageError("--cell goes with --pivot, and --pivot does not go with --history.")
    choices: dict[str, Any] = {
        "split": split.value,
        "classes": classes,
        "sort": sort,
        "methods": method or (),
        "max_seconds": max_seconds,
        "max_memory": max_memory,
        "fingerprint": fingerprint,
        "reference": reference,
        "db": db,
    }
    if published:
        _print_published(output)
    elif pivot:
        _print_pivot(hbench.pivot(pivot, dataset, metrics=cell or (), **choices), output)
    else:
        _print_board(hbench.board(dataset, history=history, **choices), output)


def summary(
    dataset: options.DatasetsOption = None,
    split: options.SplitOption = options.Split.test,
    sort: options.MetricOption = None,
    output: FormatOption = Format.table,
    method: options.MethodFilter = None,
    max_seconds: options.SecondsFilter = None,
    max_memory: options.MemoryFilter = None,
    reference: options.ReferenceOption = True,
    db: options.DatabaseOption = None,
) -> None:
    """Show each method's mean rank across data sets, and the best results."""
    from hbench.views.overview import summary_tables

    found = hbench.summary(
        dataset or (),
        split=split.value,
        sort=sort,
        methods=method or (),
        max_seconds=max_seconds,
        max_memory=max_memory,
        reference=reference,
        db=db,
    )
    print_as(output, found, lambda: summary_tables(found), found.as_dict, found.as_records)


def _print_board(found: Any, output: Format) -> None:
    from hbench.views.board import board_tables
    from hbench.views.formats import BOARD_FIELDS, board_records

    print_as(
        output,
        found,
        tables=lambda: board_tables(found),
        value=lambda: [row.as_dict() for row in found],
        records=lambda: board_records(found),
        fields=BOARD_FIELDS,
    )
    for note in found.notes if output is not Format.table else ():
        print(printable(note), file=sys.stderr)


def _print_pivot(found: Any, output: Format) -> None:
    from hbench.views.overview import pivot_tables

    print_as(output, found, lambda: pivot_tables(found), found.as_records, found.as_records)


def _print_published(output: Format) -> None:
    from hbench.views.formats import published_records
    from hbench.views.tables import published_table
    from hbench.views.terminal import spaced, table_view

    results = hbench.published_results()
    tables = list(map(published_table, results))
    print_as(
        output,
        spaced(map(table_view, tables)),
        tables=lambda: tables,
        value=lambda: list(map(asdict, results)),
        records=lambda: published_records(results),
    )
