"""The errors that get a message and no traceback."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Any


class UsageError(ValueError):
    """Bad usage or input. The message names the cause and the mend; the CLI exits with 2."""


class BoardUnavailable(UsageError):
    """The database cannot be reached or written. `cause` says why, without the mend."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause} Name another with --db or HBENCH_DB.")
        self.cause = cause


class RunFailed(RuntimeError):
    """A method failed where there is no board to record it on; the CLI exits with 1."""


class Unfinished(RunFailed):
    """Some runs were not made, or are not on the board. `runs` holds those that were made."""

    def __init__(self, message: str, runs: Sequence[Any] = ()) -> None:
        super().__init__(message)
        self.runs = list(runs)


def needs_extra(what: str, extra: str) -> UsageError:
    mend = f"in its checkout, run pip install '.[{extra}]'"
    return UsageError(f"{what} needs hbench's {extra} extra: {mend}.")


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or nothing when none is near."""
    nearest = get_close_matches(name, list(known), n=1)
    return f" Did you mean {nearest[0]!r}?" if nearest else ""
