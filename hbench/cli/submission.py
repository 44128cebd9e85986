import json
from typing import Annotated

import typer

import hbench
from hbench.cli import options
from hbench.cli.tables import Reader, reads_tables


@reads_tables()
def submit(
    read: Reader,
    methods: options.MethodsArgument = None,
    all_methods: options.AllOption = False,
    dataset: Annotated[
        list[str] | None,
        typer.Option(
            "--dataset", "-d", metavar="D", help=f"{options.DATASET_HELP} [default: icd10]"
        ),
    ] = None,
    param: options.ParamOption = None,
    grid: Annotated[
        list[str] | None, typer.Option(metavar="KEY=A,B", help="Run every combination.")
    ] = None,
    seed: options.SeedOption = 0,
    repeats: Annotated[int, typer.Option(metavar="N", help="How many seeds to run.")] = 1,
    split: Annotated[
        options.Split | None, typer.Option(help="[default: test, or validation with --grid]")
    ] = None,
    classes: options.ClassesOption = None,
    threads: options.ThreadsOption = None,
    timeout: options.TimeoutOption = None,
    memory: options.MemoryOption = None,
    reference: options.ReferenceOption = True,
    db: options.DatabaseOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Run methods, store their scores and show the board."""
    from rich.console import Console

    from hbench.views.terminal import BoardTable

    runs = hbench.submit(
        methods or [],
        all_methods=all_methods,
        dataset=list(map(read, dataset or ["icd10"])),
        params=options.assignments("--param", param, options.one_value),
        grid=options.assignments("--grid", grid, options.several_values),
        seed=seed,
        repeats=repeats,
        split=split and split.value,
        classes=classes,
        threads=threads,
        timeout=timeout,
        memory=memory,
        db=db,
    )
    if as_json:
        print(json.dumps([run.as_dict() for run in runs], indent=2))
    else:
        for fingerprint, name in {run.fingerprint: run.dataset for run in runs}.items():
            board = hbench.board(name, fingerprint=fingerprint, reference=reference, db=db)
            Console().print("", BoardTable(board, new={run.id for run in runs}))
    if any(run.status != "ok" for run in runs):
        raise typer.Exit(1)
