"""The errors that get a message and no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class UsageError(ValueError):
    """Bad usage or input. The message names the cause and the mend; the CLI exits with 2."""


class RunFailed(RuntimeError):
    """A method failed where there is no board to record it on; the CLI exits with 1."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or nothing when none is near."""
    nearest = get_close_matches(name, list(known), n=1)
    return f" Did you mean {nearest[0]!r}?" if nearest else ""
