"""The `hbench` command. Each command imports its work late, which keeps `--help` quick."""

import gc
import sys
from typing import Annotated

import typer

from hbench.cli import (
    authoring,
    boards,
    bundles,
    datasets,
    models,
    publishing,
    runs,
    scaling,
    scoring,
    submission,
    tuning,
)
from hbench.errors import RunFailed, UsageError
from hbench.views.plain import printable

app = typer.Typer(
    help="Compare hierarchical text classifiers on accuracy, time and memory.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(submission.submit)
app.command()(boards.board)
app.command()(boards.summary)
app.command()(runs.show)
app.command()(runs.compare)
app.command()(publishing.plot)
app.command()(publishing.report)
app.command()(tuning.tune)
app.command()(scoring.score)
app.command()(scaling.scale)
app.command()(models.train)
app.command()(models.predict)
app.command()(authoring.plugins)
app.command()(authoring.new)
app.command()(authoring.check)
app.command()(bundles.export)
app.command("import")(bundles.import_bundle)
app.command()(runs.remove)
app.add_typer(datasets.app, name="datasets")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"hbench {version('hbench')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


def main() -> None:
    # Imports and a large board make many objects and little garbage.
    gc.set_threshold(100_000)
    # A name that the terminal's encoding lacks should not cost the whole table.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app(prog_name="hbench")
    except (UsageError, RunFailed) as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    finally:
        gc.freeze()  # Or Python collects them all as it exits, which takes a tenth of a second.
