"""Options that several commands share, and reading KEY=VALUE."""

import inspect
import json
from collections.abc import Callable
from enum import StrEnum
from functools import wraps
from typing import Annotated, Any

import typer

from hbench.cli import completion
from hbench.errors import UsageError


class Split(StrEnum):
    test = "test"
    validation = "validation"


DATASET_HELP = "A registered name, a table, a folder of tables or an LSHTC task folder."


def dataset_option(text: str) -> Any:
    return typer.Option(
        "--dataset", "-d", metavar="D", help=text, autocompletion=completion.datasets
    )


def _metric_option(text: str) -> Any:
    return typer.Option(metavar="METRIC", help=text, autocompletion=completion.metrics)


DatasetOption = Annotated[str, dataset_option(DATASET_HELP)]
DatasetsOption = Annotated[list[str] | None, dataset_option("[default: all that were run]")]
_MAIN_METRIC = "[default: accuracy, or micro_f on sets]"
SortOption = Annotated[str | None, _metric_option(f"A metric or a cost. {_MAIN_METRIC}")]
MetricOption = Annotated[str | None, _metric_option(f"The metric to judge by. {_MAIN_METRIC}")]
MethodFilter = Annotated[
    list[str] | None,
    typer.Option(
        "--method",
        "-m",
        metavar="NAME",
        help="Only these; * matches anything.",
        autocompletion=completion.methods,
    ),
]
SecondsFilter = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="Only rows this quick to fit and predict.")
]
MemoryFilter = Annotated[
    float | None, typer.Option(metavar="MB", help="Only rows within this peak.")
]
RepeatsOption = Annotated[int, typer.Option(metavar="N", help="How many seeds to run.")]
JobsOption = Annotated[
    int, typer.Option("--jobs", "-j", metavar="N", help="Runs at once, which divide the cores.")
]
SchedulerOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Send the runs to a Dask cluster.")
]
ResumeOption = Annotated[bool, typer.Option("--resume", help="Skip the runs that the board has.")]
SplitOption = Annotated[Split, typer.Option(help="The split that is scored.")]
ClassesOption = Annotated[
    int | None, typer.Option(metavar="N", help="A subset of N classes, as a board of its own.")
]
ParamOption = Annotated[
    list[str] | None,
    typer.Option("--param", "-p", metavar="KEY=VALUE", help="A parameter: JSON, or else text."),
]
SeedOption = Annotated[int, typer.Option(metavar="N", help="The first seed.")]
ThreadsOption = Annotated[
    int | None, typer.Option(metavar="N", help="[default: the cores of a job; 1 on a cluster]")
]
TimeoutOption = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="For a run's fit plus predict.")
]
MemoryOption = Annotated[
    float | None, typer.Option(metavar="MB", help="[default: 90% of what is free]")
]
MethodsArgument = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="METHOD...",
        help="Registered names, or .py files.",
        autocompletion=completion.methods,
    ),
]
MethodArgument = Annotated[
    str, typer.Argument(help="A registered name, or a .py file.", autocompletion=completion.methods)
]
ReferenceOption = Annotated[bool, typer.Option(help="Show the rows that ship with hbench.")]
AllOption = Annotated[bool, typer.Option("--all", help="Every method that suits the data.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
DatabaseOption = Annotated[
    str | None,
    typer.Option(metavar="PATH|URL", help="The board. [default: $HBENCH_DB or leaderboard.db]"),
]

Resources = dict[str, Any]
"""The keywords that `hbench.submit` takes for what runs may use."""
LIMITS = "threads", "timeout", "memory"
_RESOURCES = {
    "threads": (ThreadsOption, None),
    "timeout": (TimeoutOption, None),
    "memory": (MemoryOption, None),
    "jobs": (JobsOption, 1),
    "scheduler": (SchedulerOption, None),
}


def takes_resources(*only: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Puts these options, or `only` some, in the place of the command's keyword `resources`."""
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=kind, default=default)
        for name, (kind, default) in _RESOURCES.items()
        if name in (only or _RESOURCES)
    ]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def with_options(*first: Any, **arguments: Any) -> None:
            resources = {each.name: arguments.pop(each.name) for each in added}
            command(*first, resources=resources, **arguments)

        parameters = [
            each
            for own in inspect.signature(command).parameters.values()
            for each in (added if own.name == "resources" else [own])
        ]
        with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_options.__annotations__ = {each.name: each.annotation for each in parameters}
        return with_options

    return decorate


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
        return [one_value(item.strip()) for item in text.split(",")]
