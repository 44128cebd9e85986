from dataclasses import asdict

import typer

import hbench
from hbench.cli import options, output
from hbench.cli.tables import Reader, reads_tables
from hbench.data import DEFAULT_DATASET


@reads_tables()
@options.takes_resources()
def scale(
    read: Reader,
    methods: options.MethodsArgument = None,
    all_methods: options.AllOption = False,
    dataset: options.DatasetOption = DEFAULT_DATASET,
    param: options.ParamOption = None,
    seed: options.SeedOption = 0,
    split: options.SplitOption = options.Split.test,
    *,
    resources: options.Resources,
    resume: options.ResumeOption = False,
    db: options.DatabaseOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Show how time and memory grow from 100 classes to all."""
    scaling = hbench.scale(
        methods or [],
        all_methods=all_methods,
        dataset=read(dataset),
        params=options.assignments("--param", param, options.one_value),
        seed=seed,
        split=split.value,
        **resources,
        resume=resume,
        db=db,
    )
    if as_json:
        output.print_json([asdict(growth) for growth in scaling.growths])
    else:
        output.show("", scaling)
    if any(run.status != "ok" for growth in scaling.growths for run in growth.runs):
        raise typer.Exit(1)
