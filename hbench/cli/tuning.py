from typing import Annotated

import typer

import hbench
from hbench.cli import options, output
from hbench.cli.submission import show_boards
from hbench.cli.tables import Reader, reads_tables
from hbench.data import DEFAULT_DATASET
from hbench.views.plain import method_label, printable


@reads_tables()
@options.takes_resources()
def tune(
    read: Reader,
    method: options.MethodArgument,
    dataset: options.DatasetOption = DEFAULT_DATASET,
    param: options.ParamOption = None,
    grid: Annotated[
        list[str] | None, typer.Option(metavar="KEY=A,B", help="[default: the method's own]")
    ] = None,
    budget: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="For the whole search.")
    ] = None,
    metric: options.MetricOption = None,
    seed: options.SeedOption = 0,
    repeats: options.RepeatsOption = 1,
    classes: options.ClassesOption = None,
    *,
    resources: options.Resources,
    resume: options.ResumeOption = False,
    reference: options.ReferenceOption = True,
    db: options.DatabaseOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Search a grid on the validation split, then score the winner once on test."""
    tuned = hbench.tune(
        method,
        dataset=read(dataset),
        params=options.assignments("--param", param, options.one_value),
        grid=options.assignments("--grid", grid, options.several_values),
        budget=budget,
        metric=metric,
        seed=seed,
        repeats=repeats,
        classes=classes,
        **resources,
        resume=resume,
        db=db,
    )
    runs = [*tuned.validation, tuned.test]
    if as_json:
        validation = [run.as_dict() for run in tuned.validation]
        output.print_json(vars(tuned) | {"validation": validation, "test": tuned.test.as_dict()})
    else:
        show_boards(runs, sort=tuned.metric, reference=reference, db=db)
        winner = method_label(tuned.test.method, tuned.params)
        print(
            printable(f"Chose {winner}, of {tuned.tried} settings scored out of {tuned.settings}.")
        )
    if any(run.status != "ok" for run in runs):
        raise typer.Exit(1)
