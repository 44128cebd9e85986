from pathlib import Path
from typing import Annotated

import typer

import hbench
from hbench.cli import options
from hbench.cli.tables import Reader, reads_tables
from hbench.views.plain import method_label, printable


def export(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="BUNDLE", help="The zip to write.")
    ],
    runs: Annotated[
        list[str] | None,
        typer.Argument(metavar="RUN...", help="Ids or methods. [default: every row]"),
    ] = None,
    db: options.DatabaseOption = None,
) -> None:
    """Write runs, with their predictions and provenance, as a bundle."""
    count = len(hbench.export_runs(output, runs or [], db=db))
    print(printable(f"Wrote {count} run{'s' * (count != 1)} to {output}."))


@reads_tables()
def import_bundle(
    read: Reader,
    bundle: Path,
    dataset: Annotated[
        list[str] | None,
        typer.Option("--dataset", "-d", metavar="D", help="The runs' data, if the board lacks it."),
    ] = None,
    own: Annotated[
        bool, typer.Option("--own", help="They are your own runs: do not mark them as imported.")
    ] = False,
    db: options.DatabaseOption = None,
) -> None:
    """Score a bundle's predictions again and add its runs to the board."""
    from hbench.records import main_metric

    added, known = hbench.import_runs(
        bundle, datasets=list(map(read, dataset or [])), own=own, db=db
    )
    for run in added:
        label = f"{method_label(run.method, run.params)} on {run.dataset}"
        metric = main_metric(run.of_sets)
        result = f"{metric} {run.metrics[metric]:.3f}" if run.metrics else run.status
        print(printable(f"{run.id}: {label}, {result}"))
    print(f"Imported {len(added)}; {known} already on the board.")
