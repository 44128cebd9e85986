"""The `hbench` command. Each command imports its work late, which keeps `--help` quick."""

import gc
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from hbench.cli import (
    authoring,
    boards,
    bundles,
    cache,
    datasets,
    models,
    publishing,
    runs,
    scaling,
    scoring,
    submission,
    tuning,
)
from hbench.cli.exits import checked_writes, stopping_on_signals
from hbench.errors import RunFailed, UsageError
from hbench.views.plain import printable

_JOBS: dict[str, dict[str, Any]] = {
    "Run methods": {
        "submit": submission.submit,
        "tune": tuning.tune,
        "scale": scaling.scale,
        "score": scoring.score,
    },
    "Study the results": {
        "board": boards.board,
        "summary": boards.summary,
        "show": runs.show,
        "compare": runs.compare,
        "plot": publishing.plot,
        "report": publishing.report,
    },
    "Classify your own texts": {"train": models.train, "predict": models.predict},
    "Write a plugin": {
        "plugins": authoring.plugins,
        "new": authoring.new,
        "check": authoring.check,
    },
    "Share and remove runs": {
        "export": bundles.export,
        "import": bundles.import_bundle,
        "remove": runs.remove,
    },
    "Manage data": {"datasets": datasets.app, "cache": cache.app},
}


class _ByJob(TyperGroup):
    """Typer groups commands only with rich, which is slow to import."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for job, names in _JOBS.items():
            with formatter.section(job):
                formatter.write_dl(
                    [(n.ljust(width), self.commands[n].get_short_help_str(200)) for n in names]
                )


app = typer.Typer(
    cls=_ByJob,
    help="Compare hierarchical text classifiers on accuracy, time and memory.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for commands in _JOBS.values():
    for name, command in commands.items():
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)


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
    try:
        with stopping_on_signals(), checked_writes():
            app(prog_name="hbench")
    except (UsageError, RunFailed) as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    finally:
        gc.freeze()  # Or Python collects them all as it exits, which takes a tenth of a second.
