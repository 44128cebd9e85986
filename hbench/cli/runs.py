"""The commands that take a RUN."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

import hbench
from hbench.cli import completion, options, output
from hbench.cli.tables import Reader, reads_tables
from hbench.views.plain import data_label, method_label, printable

if TYPE_CHECKING:
    from hbench.records import Run

_HELP = "A run's id, or a method's name for its row."
RunArgument = Annotated[
    str, typer.Argument(metavar="RUN", help=_HELP, autocompletion=completion.methods)
]
BoardOption = Annotated[
    str | None,
    options.dataset_option("Whose board a name is on. [default: the last used that has it]"),
]
SplitOption = Annotated[options.Split | None, typer.Option(help="[default: test, with --dataset]")]


@reads_tables()
def show(
    read: Reader,
    run: RunArgument,
    dataset: BoardOption = None,
    split: SplitOption = None,
    classes: options.ClassesOption = None,
    reference: options.ReferenceOption = True,
    db: options.DatabaseOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Show a run's scores and provenance, and where it goes wrong."""
    found = hbench.show(
        run,
        dataset=dataset and read(dataset),
        split=split and split.value,
        classes=classes,
        reference=reference,
        db=db,
    )
    output.print_json(found.as_dict()) if as_json else output.show(found)


def compare(
    first: RunArgument,
    second: RunArgument,
    dataset: BoardOption = None,
    split: SplitOption = None,
    classes: options.ClassesOption = None,
    reference: options.ReferenceOption = True,
    db: options.DatabaseOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Test whether two runs differ, and show where each wins."""
    found = hbench.compare(
        first,
        second,
        dataset=dataset,
        split=split and split.value,
        classes=classes,
        reference=reference,
        db=db,
    )
    output.print_json(found.as_dict()) if as_json else output.show(found)


def remove(
    runs: Annotated[list[str], typer.Argument(metavar="RUN...", help=_HELP)],
    dataset: BoardOption = None,
    split: SplitOption = None,
    classes: options.ClassesOption = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    db: options.DatabaseOption = None,
) -> None:
    """Remove runs from the board, after asking."""

    def confirm(doomed: list["Run"]) -> bool:
        for run in doomed:
            data = f"{data_label(run.dataset, run.classes)} ({run.split})"
            label = f"{run.id}: {method_label(run.method, run.params)} on {data}, seed {run.seed}"
            print(printable(label), file=sys.stderr)
        return yes or typer.confirm(f"Remove {_runs(doomed)} for good?", err=True, abort=True)

    removed = hbench.remove(
        runs, dataset=dataset, split=split and split.value, classes=classes, confirm=confirm, db=db
    )
    print(f"Removed {_runs(removed)}.")


def _runs(runs: list["Run"]) -> str:
    return f"{len(runs)} run{'s' * (len(runs) != 1)}"
