"""Levels that are cut from the codes, as in NAICS, where 1111 is under 111 and 11."""

import re
from collections.abc import Collection, Sequence
from functools import cache
from itertools import pairwise

from hbench.data.hierarchy.listing import Listing

_RANGE = re.compile(r"(\w+) ?[-–] ?(\w+)")


def add_levels(listing: Listing, lengths: Sequence[int]) -> None:
    """Put each code that the file gave no parent under its prefixes of these lengths."""
    codes = listing.nodes.union(*listing.edges)
    ranges = _ranges(codes, lengths)

    @cache
    def standing_for(prefix: str) -> list[str]:
        """The ranges that hold it, widest first, and itself unless they take its place."""
        holding = [
            code
            for code, (low, high) in ranges.items()
            if len(low) == len(prefix) and low <= prefix <= high
        ]
        return [*holding, prefix] if prefix in codes or not holding else holding

    for code in codes - {child for _, child in listing.edges}:
        start = ranges[code][0] if code in ranges else code
        prefixes = [start[:length] for length in lengths if length <= len(start)]
        above = [node for prefix in prefixes for node in standing_for(prefix)]
        listing.edges += pairwise([*above[: above.index(code) if code in above else None], code])
    listing.notes.append(f"levels from the first {', '.join(map(str, lengths))} characters")


def _ranges(codes: Collection[str], lengths: Sequence[int]) -> dict[str, tuple[str, str]]:
    """Codes such as `31-33`, widest first. In `11-10`, beside `11-1011`, the dash is no range."""
    shaped = {
        code: (ends[1], ends[2])
        for code in codes
        if (ends := _RANGE.fullmatch(code))
        and len(ends[1]) == len(ends[2]) in lengths
        and ends[1] < ends[2]
    }
    plain = [code for code in codes if code not in shaped]
    stems = {code[:length] for length in set(map(len, shaped)) for code in plain}
    prefixes = {code[:length] for length in lengths for code in plain if len(code) > length}
    ranges = [
        (code, (low, high))
        for code, (low, high) in sorted(shaped.items(), key=lambda item: item[1][1], reverse=True)
        if code not in stems and any(len(p) == len(low) and low <= p <= high for p in prefixes)
    ]
    return dict(sorted(ranges, key=lambda item: item[1][0]))
