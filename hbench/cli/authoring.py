import json
from dataclasses import asdict
from typing import Annotated

import typer

import hbench
from hbench.cli import options


def new(name: str) -> None:
    """Write a new plugin, ready to install, in ./NAME."""
    folder = hbench.new_plugin(name)
    print(f"Wrote {folder}/. Next:\n\n  pip install -e ./{name}")
    print(f"  hbench check {name}\n  hbench submit {name}")


def check(method: options.MethodArgument, param: options.ParamOption = None) -> None:
    """Run the conformance checks on a method."""
    from rich.console import Console

    from hbench.views.plugins import verdicts_view

    verdicts = hbench.check(method, options.assignments("--param", param, options.one_value))
    Console(soft_wrap=True).print(verdicts_view(verdicts))
    if any(verdict.fault for verdict in verdicts):
        raise typer.Exit(1)


def plugins(
    name: Annotated[str | None, typer.Argument(help="Show this one in full.")] = None,
    as_json: options.JsonOption = False,
) -> None:
    """List methods, vectorisers and data sets."""
    from rich.console import Console

    from hbench.views.plugins import plugin_view, plugins_view

    entries = hbench.plugins(name)
    if as_json:
        print(json.dumps([asdict(entry) for entry in entries], indent=2))
    else:
        Console().print(*map(plugin_view, entries) if name else [plugins_view(entries)])
