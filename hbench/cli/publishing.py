from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import hbench
from hbench.cli import options
from hbench.cli.output import show
from hbench.cli.tables import Reader, reads_tables
from hbench.data import DEFAULT_DATASET
from hbench.views.plain import printable


class Kind(StrEnum):
    sizes = "sizes"
    time = "time"
    memory = "memory"
    scaling = "scaling"
    progress = "progress"


def plot(
    kind: Annotated[
        Kind,
        typer.Argument(
            help="F1 against class size, the score against time or memory, time against classes, "
            "or the best score over time."
        ),
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="A .svg, .png or .pdf.")
    ] = None,
    dataset: options.DatasetOption = DEFAULT_DATASET,
    split: options.SplitOption = options.Split.test,
    classes: options.ClassesOption = None,
    metric: options.MetricOption = None,
    method: options.MethodFilter = None,
    reference: options.ReferenceOption = True,
    db: options.DatabaseOption = None,
) -> None:
    """Plot stored runs, in the terminal or to a file."""
    drawn = hbench.plot(
        kind.value,
        output,
        dataset=dataset,
        split=split.value,
        classes=classes,
        metric=metric,
        methods=method or (),
        reference=reference,
        db=db,
    )
    print(printable(f"Wrote {output}.")) if output else show(drawn)


@reads_tables()
def report(
    read: Reader,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The page to write.")
    ] = Path("report.html"),
    dataset: options.DatasetsOption = None,
    split: options.SplitOption = options.Split.test,
    sort: options.MetricOption = None,
    examples: Annotated[
        bool, typer.Option("--examples", help="Quote some of the misfiled documents.")
    ] = False,
    reference: options.ReferenceOption = True,
    db: options.DatabaseOption = None,
) -> None:
    """Write the boards, plots and trees as one web page."""
    path = hbench.report(
        output,
        datasets=list(map(read, dataset or [])),
        split=split.value,
        sort=sort,
        examples=examples,
        reference=reference,
        db=db,
    )
    print(printable(f"Wrote {path}."))
