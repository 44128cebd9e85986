"""What the shell offers after a Tab."""

from contextlib import suppress

import hbench
from hbench.errors import UsageError


def methods(incomplete: str) -> list[str]:
    """An empty answer leaves the shell to offer files."""
    names = (entry.name for entry in hbench.plugins() if entry.kind == "method")
    return [name for name in names if name.startswith(incomplete)]


def datasets(incomplete: str) -> list[str]:
    with suppress(UsageError):
        return [name for name in hbench.list_datasets() if name.startswith(incomplete)]
    return []


def metrics(incomplete: str) -> list[str]:
    from hbench.metrics import SCORES

    return [name for name in SCORES if name.startswith(incomplete)]
