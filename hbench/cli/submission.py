from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

import hbench
from hbench.cli import options, output
from hbench.cli.tables import Reader, reads_tables
from hbench.data import DEFAULT_DATASET
from hbench.errors import Unfinished

if TYPE_CHECKING:
    from hbench.records import Run


@reads_tables()
@options.takes_resources()
def submit(
    read: Reader,
    methods: options.MethodsArgument = None,
    all_methods: options.AllOption = False,
    dataset: Annotated[
        list[str] | None,
        options.dataset_option(f"{options.DATASET_HELP} [default: {DEFAULT_DATASET}]"),
    ] = None,
    param: options.ParamOption = None,
    grid: Annotated[
        list[str] | None, typer.Option(metavar="KEY=A,B", help="Run every combination.")
    ] = None,
    seed: options.SeedOption = 0,
    repeats: options.RepeatsOption = 1,
    split: Annotated[
        options.Split | None, typer.Option(help="[default: test, or validation with --grid]")
    ] = None,
    classes: options.ClassesOption = None,
    *,
    resources: options.Resources,
    resume: options.ResumeOption = False,
    reference: options.ReferenceOption = True,
    db: options.DatabaseOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Run methods, store their scores and show the board."""
    try:
        runs = hbench.submit(
            methods or [],
            all_methods=all_methods,
            dataset=list(map(read, dataset or [DEFAULT_DATASET])),
            params=options.assignments("--param", param, options.one_value),
            grid=options.assignments("--grid", grid, options.several_values),
            seed=seed,
            repeats=repeats,
            split=split and split.value,
            classes=classes,
            **resources,
            resume=resume,
            db=db,
        )
    except Unfinished as error:
        if as_json:
            output.print_json([run.as_dict() for run in error.runs])
        raise
    if as_json:
        output.print_json([run.as_dict() for run in runs])
    else:
        show_boards(runs, reference=reference, db=db)
    if any(run.status != "ok" for run in runs):
        raise typer.Exit(1)


def show_boards(runs: Sequence["Run"], **choices: Any) -> None:
    from hbench.views.board import board_view

    for fingerprint, name in {run.fingerprint: run.dataset for run in runs}.items():
        board = hbench.board(name, fingerprint=fingerprint, **choices)
        output.show("", board_view(board, new={run.id for run in runs}))
