"""`svm` beside PECOS on sets of labels, with micro F. It runs in the peers' environment."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from side_by_side import HBENCH, THREADS, Result, Table, at_defaults, race

PUBMED_SPEED_UP = 5
# For each scale of the Wikipedia-shaped corpus: the least speed-up, and the most of PECOS's memory.
WIKI_TARGETS = {"0.1": (8, 1 / 2), "1": (15, 1 / 4)}
WHOLE_COMMAND_SPEED_UP, MOST_MB = 6, 6000


def on_sets(
    table: Table, name: str, dataset: Path, rounds: int, least: float, as_accurate: bool
) -> tuple[Result, Result]:
    ours, theirs = race(at_defaults("svm", "pecos"), dataset, rounds, metric="micro_f").values()
    speed_up = theirs.seconds / ours.seconds
    met = speed_up >= least and (ours.accuracy >= theirs.accuracy or not as_accurate)
    cells = (
        f"`svm` on {name}",
        "`pecos`",
        *(f"{each.seconds:.2f} s, {each.accuracy:.3f}" for each in (ours, theirs)),
    )
    wanted = f"{least}x" + ", as accurate" * as_accurate
    table.add(*cells, f"{speed_up:.2f}x as fast", wanted, met=met)
    return ours, theirs


def wiki_shaped(table: Table, scale: str, dataset: Path, rounds: int) -> None:
    name, (least, most) = f"Wikipedia-shaped, scale {scale}", WIKI_TARGETS[scale]
    ours, theirs = on_sets(table, name, dataset, rounds, least, as_accurate=False)
    share = ours.peak_mb / theirs.peak_mb
    cells = "Its memory", "`pecos`", f"{ours.peak_mb:,.0f} MB", f"{theirs.peak_mb:,.0f} MB"
    table.add(*cells, f"{share:.2f} of it", f"{most:g}", met=share <= most)

    seconds, peak_mb = _from_files_to_board(dataset)
    speed_up, judged = theirs.seconds / seconds, scale == "1"
    table.add(
        "The whole `hbench submit svm`",
        "`pecos`'s fit and predict",
        f"{seconds:.1f} s, {peak_mb:,.0f} MB",
        f"{theirs.seconds:.1f} s",
        f"{speed_up:.2f}x as fast",
        f"{WHOLE_COMMAND_SPEED_UP}x, {MOST_MB:,} MB" * judged,
        met=not judged or (speed_up >= WHOLE_COMMAND_SPEED_UP and peak_mb <= MOST_MB),
    )


def _from_files_to_board(dataset: Path) -> tuple[float, float]:
    """Seconds with an empty cache, and the peak MB of the largest process."""
    with tempfile.TemporaryDirectory() as scratch:
        words = "svm", "--dataset", dataset, "--threads", THREADS, "--db", f"{scratch}/board.db"
        environment, start = os.environ | {"HBENCH_CACHE": scratch}, time.perf_counter()
        submit = subprocess.Popen(
            [HBENCH, "submit", *map(str, words)], env=environment, stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(submit.pid, 0)
        if status:
            sys.exit("The timed command failed.")
        return time.perf_counter() - start, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pubmed", type=Path)
    parser.add_argument("--wiki-tenth", type=Path, help="The Wikipedia-shaped corpus at scale 0.1.")
    parser.add_argument("--wiki", type=Path, help="At scale 1, which is run only once.")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()

    table = Table("What", "Against", "Ours", "Theirs", "Ratio", "Target")
    if options.pubmed:
        on_sets(
            table, "pubmed-mesh", options.pubmed, options.rounds, PUBMED_SPEED_UP, as_accurate=True
        )
    if options.wiki_tenth:
        wiki_shaped(table, "0.1", options.wiki_tenth, options.rounds)
    if options.wiki:
        wiki_shaped(table, "1", options.wiki, rounds=1)
    table.exit()


if __name__ == "__main__":
    main()
