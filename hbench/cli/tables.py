"""The options that say how to read a table, for every command that takes a data set."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

import hbench

Reader = Callable[[str | None], Any]
"""Gives a data set's name or path the options that the user passed."""

_OPTIONS: dict[str, tuple[Any, str, str]] = {
    "text": (list[str], "COLUMN", "A column of text. Repeat it to join several."),
    "label": (list[str], "COLUMN", "The column of labels. Repeat it for levels, from the top."),
    "separator": (str, "TEXT", "Between the names in a path."),
    "encoding": (str, "NAME", "Of a text file, such as cp1250."),
    "sheet": (str, "NAME", "Of a workbook."),
    "lists": (str, "paths|sets", "What a list in a cell is, where the data does not show it."),
    "label_separator": (str, "TEXT", "Between the labels in one cell."),
    "merge_copies": (bool, "", "Join rows with the same text into one, with all their labels."),
    "skip_bad_labels": (bool, "", "Leave out rows with no label or an unknown one."),
    "taxonomy": (
        str,
        "FILE",
        "The tree or graph above the labels: a code book, paths, OBO or SKOS.",
    ),
    "taxonomy_column": (list[str], "ROLE=NAME", "Its column for id, parent, title or description."),
    "taxonomy_language": (str, "CODE", "Of its titles, for SKOS."),
    "taxonomy_encoding": (str, "NAME", "If it differs from --encoding."),
    "taxonomy_sheet": (str, "NAME", "If it is a workbook of several."),
    "code_levels": (str, "2,4,6", "Make levels from so many first characters of each code."),
    "break_cycles": (bool, "", "Drop the edges that close a cycle."),
}


def reads_tables(*only: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Puts these options, or `only` some, in the place of the command's first parameter."""
    options = {name: _OPTIONS[name] for name in only or _OPTIONS}

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def with_options(**arguments: Any) -> None:
            choices = {name: arguments.pop(name) for name in options}
            command(lambda source: hbench.Table(source, **choices), **arguments)

        added = [
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=None,
                annotation=Annotated[
                    kind | None,
                    typer.Option(
                        f"--{name.replace('_', '-')}",
                        metavar=metavar,
                        help=text,
                        rich_help_panel="Reading a table",
                    ),
                ],
            )
            for name, (kind, metavar, text) in options.items()
        ]
        parameters = [*list(inspect.signature(command).parameters.values())[1:], *added]
        with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_options.__annotations__ = {each.name: each.annotation for each in parameters}
        return with_options

    return decorate
