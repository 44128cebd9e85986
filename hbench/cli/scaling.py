import json
from dataclasses import asdict

import typer

import hbench
from hbench.cli import options
from hbench.cli.tables import Reader, reads_tables


@reads_tables()
def scale(
    read: Reader,
    methods: options.MethodsArgument = None,
    all_methods: options.AllOption = False,
    dataset: options.DatasetOption = "icd10",
    param: options.ParamOption = None,
    seed: options.SeedOption = 0,
    split: options.SplitOption = options.Split.test,
    threads: options.ThreadsOption = None,
    timeout: options.TimeoutOption = None,
    memory: options.MemoryOption = None,
    db: options.DatabaseOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Show how time and memory grow from 100 classes to all."""
    from rich.console import Console

    from hbench.views.scaling import ScalingView

    scaling = hbench.scale(
        methods or [],
        all_methods=all_methods,
        dataset=read(dataset),
        params=options.assignments("--param", param, options.one_value),
        seed=seed,
        split=split.value,
        threads=threads,
        timeout=timeout,
        memory=memory,
        db=db,
    )
    if as_json:
        print(json.dumps([asdict(growth) for growth in scaling.growths], indent=2))
    else:
        Console().print("", ScalingView(scaling))
    if any(run.status != "ok" for growth in scaling.growths for run in growth.runs):
        raise typer.Exit(1)
