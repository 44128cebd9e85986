"""Taking runs off a board."""

from collections.abc import Callable, Iterable

from hbench.analysis.rows import row_key
from hbench.api.board_reader import BoardReader
from hbench.api.naming import RunName, find_rows
from hbench.api.sources import DatasetName, listed
from hbench.errors import UsageError
from hbench.records import Run
from hbench.store.location import Location
from hbench.store.queries import remove_runs


def remove(
    *runs: RunName | Iterable[RunName],
    dataset: DatasetName = None,
    split: str | None = None,
    classes: int | None = None,
    confirm: Callable[[list[Run]], bool] = lambda runs: True,
    db: Location = None,
) -> list[Run]:
    """Remove runs for good, if `confirm` agrees to the list, and return them.

    A method's name takes its row's whole history, or older runs would stand in for it.
    """
    if not (names := [name for group in runs for name in listed(group)]):
        raise UsageError("Name a run to remove, by its id or its method.")
    reader, doomed = BoardReader(db, reference=False), dict[str, Run]()
    for row, single in zip(*find_rows(reader, names, dataset, split, classes), strict=True):
        history = (r for r in reader.history(row.run.fingerprint) if row_key(r) == row_key(row.run))
        doomed |= {run.uuid: run for run in (row.runs if single else history)}
    chosen = sorted(doomed.values(), key=lambda run: run.id or 0)
    if not confirm(chosen):
        return []
    remove_runs(reader.database, chosen)
    return chosen
