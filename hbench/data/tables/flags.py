"""Labels that are given as a 0/1 column each."""

from collections.abc import Collection, Sequence

from hbench.data.tables.classes import DistinctLabels
from hbench.data.tables.labels import RawLabel

_FLAGS = dict.fromkeys(("1", "1.0", "true", "yes", "x"), True)
_FLAGS |= dict.fromkeys(("0", "0.0", "false", "no", ""), False)


def are_flags(cells: RawLabel) -> bool:
    return all(_flag(cell) is not None for cell in cells)


def mostly_flags(labels: Collection[RawLabel]) -> bool:
    """So that a stray value is refused, and does not turn the columns into levels."""
    return 2 * sum(map(are_flags, labels)) > len(labels)


def as_lists(labels: DistinctLabels, columns: Sequence[str]) -> tuple[DistinctLabels, list[int]]:
    """The lists of the columns that are set, and each label's number among those."""
    lists, numbers = DistinctLabels(), []
    for label, place in zip(labels.numbers, labels.places, strict=True):
        flags = dict(zip(columns, map(_flag, label), strict=True))
        if strays := [column for column, flag in flags.items() if flag is None]:
            cause = f"{strays[0]!r} is neither 0 nor 1 in this row."
            raise labels.error(label, f"{cause} If the columns are levels, pass --lists paths.")
        numbers.append(lists.add((tuple(filter(flags.get, columns)),), *place))
    return lists, numbers


def _flag(cell: object) -> bool | None:
    return _FLAGS.get(str(cell).strip().lower())
