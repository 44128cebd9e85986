from dataclasses import asdict
from typing import Annotated

import typer

from hbench.cli import options, output

app = typer.Typer(help="Show or clear the cache.")


@app.callback(invoke_without_command=True)
def _show_by_default(context: typer.Context) -> None:
    if not context.invoked_subcommand:
        show()


@app.command()
def show(as_json: options.JsonOption = False) -> None:
    """Show where the cache is, and how much each part holds."""
    from hbench.caches import cache_use, limit_mb
    from hbench.folders import cache_folder
    from hbench.views.cache import cache_view

    if as_json:
        output.print_json(list(map(asdict, cache_use())))
    else:
        output.show(cache_view(cache_folder(), cache_use(), limit_mb()))


@app.command()
def clear(
    parts: Annotated[
        list[str] | None, typer.Argument(metavar="PART...", help="[default: every part]")
    ] = None,
) -> None:
    """Empty the cache, but for what a running command uses."""
    from hbench.caches import clear_cache
    from hbench.views.columns import size

    print(f"Freed {size(clear_cache(*parts or ()))}.")
