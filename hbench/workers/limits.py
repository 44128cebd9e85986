"""What a worker may use."""

from dataclasses import dataclass
from math import inf

DEFAULT_MEMORY_SHARE = 0.9


@dataclass(frozen=True)
class Limits:
    threads: int = 1
    seconds: float = inf
    """From the end of a worker's imports."""
    import_seconds: float = 300
    memory_mb: float | None = None
    """None for most of what the machine has free."""
    cores: tuple[int, ...] = ()
    """The processors that it is held to, where the system allows; none for any."""
