"""Printing a result in the format that was asked for."""

from collections.abc import Callable, Mapping, Sequence
from enum import StrEnum
from typing import Annotated, Any

import typer


class Format(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"
    markdown = "markdown"
    latex = "latex"


FormatOption = Annotated[Format, typer.Option("--format", help="How to print it.")]


def show(*views: Any) -> None:
    from rich.console import Console

    Console().print(*views)


def print_json(value: Any) -> None:
    from hbench.views.formats import as_json

    print(as_json(value), end="")


def print_as(
    output: Format,
    view: Any,
    tables: Callable[[], Sequence[Any]],
    value: Callable[[], Any],
    records: Callable[[], Sequence[Mapping[str, Any]]],
    fields: Sequence[str] = (),
) -> None:
    from hbench.views.formats import as_csv, as_document

    if output is Format.table:
        show(view)
    elif output is Format.json:
        print_json(value())
    elif output is Format.csv:
        print(as_csv(records(), fields), end="")
    else:
        print(as_document(output, tables()), end="")
