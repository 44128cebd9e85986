"""Boards seen from further back: across data sets, and across a grid."""

from collections.abc import Sequence
from typing import Any

from hbench.analysis.pivot import Pivot, pivoted
from hbench.analysis.rows import check_sort_key
from hbench.analysis.summary import Summary, best_results, method_scores
from hbench.api.board_reader import BoardReader
from hbench.api.boards import Filter, board, filled, locate, locate_stored
from hbench.api.sources import DEFAULT_DATASET, DatasetName, check_split, listed
from hbench.errors import UsageError
from hbench.metrics import SCORES
from hbench.records import Board, main_metric
from hbench.store.location import Location
from hbench.views.overview import pivot_view, summary_view
from hbench.views.terminal import printing

STUDY_METRICS = ("macro_f1_mean", "h_f")
_METRICS_FOR_SETS = ("micro_f", "macro_f1_mean")


def summary(
    datasets: DatasetName = (),
    *,
    split: str = "test",
    sort: str | None = None,
    methods: str | Sequence[str] = (),
    max_seconds: float | None = None,
    max_memory: float | None = None,
    reference: bool = True,
    db: Location = None,
) -> Summary:
    """Each method's mean rank and the best results, on `datasets` or else all that were run."""
    check_sort_key(sort, SCORES)
    reader, keep = BoardReader(db, reference), Filter(listed(methods), max_seconds, max_memory)
    boards = [filled(reader, each, sort, keep) for each in whole_boards(reader, datasets, split)]
    return printing(summarised(boards, sort), summary_view)


def pivot(
    parameter: str,
    dataset: DatasetName = DEFAULT_DATASET,
    *,
    metrics: str | Sequence[str] = (),
    **options: Any,
) -> Pivot:
    """A board with the values of `parameter` across. The other options are those of `board`."""
    for metric in listed(metrics):
        check_sort_key(metric)
    found = board(dataset, **options)
    cells = listed(metrics) or (_METRICS_FOR_SETS if found.sets else STUDY_METRICS)
    return printing(pivoted(found, parameter, cells), pivot_view)


def summarised(boards: Sequence[Board], metric: str | None) -> Summary:
    # With one label, micro F is accuracy, so it serves for both kinds of board.
    metric = metric or main_metric(any(each.sets for each in boards))
    return Summary(tuple(boards), metric, method_scores(boards, metric), best_results(boards))


def whole_boards(reader: BoardReader, datasets: DatasetName, split: str) -> list[Board]:
    """Of these data sets, or else the latest version of each that was run. No subsets."""
    check_split(split)
    found = [locate_stored(reader, dataset, split) for dataset in listed(datasets)]
    if not found:
        stored = (b for b in reader.own_boards or reader.boards if b[1:3] == (split, None))
        latest = {each.dataset: each.fingerprint for each in reversed(list(stored))}
        found = [locate(reader, name, fingerprint=latest[name]) for name in sorted(latest)]
    if not found:
        raise UsageError(f"{reader.database.name} has no runs on a whole {split} split.")
    return list({each.fingerprint: each for each in found}.values())
