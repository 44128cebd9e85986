"""From what a user calls a run to its row."""

from collections.abc import Sequence

from hbench.analysis.costs import timing_caveats
from hbench.analysis.rows import rank_runs
from hbench.api.board_reader import BoardReader
from hbench.api.boards import locate_stored
from hbench.api.sources import DatasetName
from hbench.errors import UsageError, suggestion
from hbench.records import Row, Run
from hbench.store.queries import locate_run
from hbench.views.plain import data_label, method_label

RunName = str | int | Run
"""An id or UUID; or for a row, a method's name, with its parameters as the board prints them."""


def find_rows(
    reader: BoardReader,
    names: Sequence[RunName],
    dataset: DatasetName = None,
    split: str | None = None,
    classes: int | None = None,
) -> tuple[list[Row], list[bool]]:
    """A row for each name, and whether the name was that of a single run.

    Methods are sought on the board of `dataset`. Without one, it is the board of the other runs,
    or else the most recently used that has them all.
    """
    texts = [name.uuid if isinstance(name, Run) else str(name) for name in names]
    rows = {text: row for text in texts if (row := _single_run(reader, text))}
    single = [text in rows for text in texts]
    if methods := [text for text in texts if text not in rows]:
        if dataset is not None:
            places = [str(locate_stored(reader, dataset, split or "test", classes).fingerprint)]
        else:
            boards = (
                b
                for b in reader.boards
                if split in (None, b.split) and classes in (None, b.classes)
            )
            places = [row.run.fingerprint for row in rows.values()][:1]
            places = places or [each.fingerprint for each in boards]
        rows |= _named_rows(reader, methods, list(dict.fromkeys(places)))
    return reader.with_logs([rows[text] for text in texts]), single


def _single_run(reader: BoardReader, name: str) -> Row | None:
    fingerprint = locate_run(reader.database, name)
    runs = reader.history(fingerprint) if fingerprint else []
    found = (run for run in runs if name in (run.uuid, str(run.id)))
    return next((Row(None, run, (run,), timing_caveats(run)) for run in found), None)


def _named_rows(reader: BoardReader, names: list[str], fingerprints: list[str]) -> dict[str, Row]:
    known: set[str] = set()
    for fingerprint in fingerprints:
        rows = rank_runs(reader.history(fingerprint), "accuracy")
        here = {row.run.method for row in rows} | set(map(_label, rows))
        if here.issuperset(names):
            return {name: _the_row(name, rows) for name in names}
        known |= here
    if missing := [name for name in names if name not in known]:
        hint = suggestion(missing[0], known) or " `hbench board` lists the rows and their ids."
        raise UsageError(f"{reader.database.name} has no run {missing[0]!r}.{hint}")
    raise UsageError(f"{' and '.join(names)} have not been run on the same data.")


def _the_row(name: str, rows: list[Row]) -> Row:
    """A bare name means the default parameters, or else the only ones that were run."""
    found = [row for row in rows if _label(row) == name] or [
        r for r in rows if r.run.method == name
    ]
    found = [row for row in found if row.run.status == "ok"] or found
    found = [row for row in found if row.run.source == "local"] or found
    if len(found) > 1:
        run = found[0].run
        choices = ", ".join(f"{row.run.id} ({_label(row)})" for row in found[:5])
        raise UsageError(
            f"{name} has {len(found)} rows on {data_label(run.dataset, run.classes)}. "
            f"Give an id, or the name with its parameters: {choices}."
        )
    return found[0]


def _label(row: Row) -> str:
    return method_label(row.run.method, row.run.params)
