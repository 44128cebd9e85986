"""What the cache holds."""

from collections.abc import Sequence
from pathlib import Path

from rich.console import Group

from hbench.caches import CacheUse
from hbench.views.columns import megabytes, size
from hbench.views.terminal import footnotes, heading, text_table


def cache_view(folder: Path, parts: Sequence[CacheUse], limit_mb: float) -> Group:
    rows = [(part.name, f"{part.entries:,}", size(part.size_bytes), part.holds) for part in parts]
    limit = (
        f"Past {megabytes(limit_mb)} of problems and vectors, those used longest ago are removed. "
        "HBENCH_CACHE_MB sets that limit."
    )
    table = text_table(("Part", "Entries", "Size", "Holds"), rows)
    return Group(heading(str(folder)), table, *footnotes([limit]))
