"""How time and memory grow from one data set to a larger one."""

import argparse

from side_by_side import Table, at_defaults, race


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("small")
    parser.add_argument("large")
    parser.add_argument("--methods", nargs="+", default=["svm", "centroid"])
    options = parser.parse_args()
    contenders = at_defaults(*options.methods)
    small, large = (race(contenders, each, rounds=1) for each in (options.small, options.large))
    table = Table("Method", "Seconds", "Growth", "Peak MB", "Growth")
    for method in contenders:
        one, other = small[method], large[method]
        table.add(
            f"`{method}`",
            f"{one.seconds:.1f} to {other.seconds:.1f}",
            f"{other.seconds / one.seconds:.1f}x",
            f"{one.peak_mb:,.0f} to {other.peak_mb:,.0f}",
            f"{other.peak_mb / one.peak_mb:.1f}x",
        )


if __name__ == "__main__":
    main()
