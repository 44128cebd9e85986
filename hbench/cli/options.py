"""Options that several commands share, and reading KEY=VALUE."""

import json
from collections.abc import Callable
from enum import StrEnum
from typing import Annotated, Any

import typer

from hbench.errors import UsageError


class Split(StrEnum):
    test = "test"
    validation = "validation"


DATASET_HELP = "A registered name, a table, a folder of tables or an LSHTC task folder."

DatasetOption = Annotated[str, typer.Option("--dataset", "-d", metavar="D", help=DATASET_HELP)]
SplitOption = Annotated[Split, typer.Option(help="The split that is scored.")]
ClassesOption = Annotated[
    int | None, typer.Option(metavar="N", help="A subset of N classes, as a board of its own.")
]
ParamOption = Annotated[
    list[str] | None,
    typer.Option("--param", "-p", metavar="KEY=VALUE", help="A parameter: JSON, or else text."),
]
SeedOption = Annotated[int, typer.Option(metavar="N", help="The first seed.")]
ThreadsOption = Annotated[int | None, typer.Option(metavar="N", help="[default: every core]")]
TimeoutOption = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="For a run's fit plus predict.")
]
MemoryOption = Annotated[
    float | None, typer.Option(metavar="MB", help="[default: 90% of what is free]")
]
MethodsArgument = Annotated[
    list[str] | None, typer.Argument(metavar="METHOD...", help="Registered names, or .py files.")
]
MethodArgument = Annotated[str, typer.Argument(help="A registered name, or a .py file.")]
ReferenceOption = Annotated[bool, typer.Option(help="Show the rows that ship with hbench.")]
AllOption = Annotated[bool, typer.Option("--all", help="Every method that suits the data.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
DatabaseOption = Annotated[
    str | None,
    typer.Option(metavar="PATH|URL", help="The board. [default: $HBENCH_DB or leaderboard.db]"),
]


def assignments(
    option: str, items: list[str] | None, parse: Callable[[str], Any]
) -> dict[str, Any]:
    values = {}
    for item in items or ():
        key, equals, text = item.partition("=")
        if not equals or not (key := key.strip()):
            raise UsageError(f"{option} takes KEY=VALUE, not {item!r}.")
        if key in values:
            raise UsageError(f"{option} gives {key} twice. To run several values: --grid {key}=A,B")
        values[key] = parse(text)
    return values


def one_value(text: str) -> Any:
    """JSON, or else a plain string. Python's True, False and None are read as JSON's."""
    try:
        return json.loads(text)
    except ValueError:
        # As a string, "False" would switch an option on.
        return {"True": True, "False": False, "None": None}.get(text, text)


def several_values(text: str) -> list[Any]:
    try:
        return list(json.loads(f"[{text}]"))
    except ValueError:
        return [one_value(part.strip()) for part in text.split(",")]
