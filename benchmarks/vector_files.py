"""Time reading a file of vectors, beside scikit-learn's `load_svmlight_file`.

Memory is what reading adds to the peak of a process that has made its imports.
"""

import argparse
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from resource import RUSAGE_SELF, getrusage
from statistics import median
from time import perf_counter, process_time
from typing import Any, NamedTuple

import psutil
import pyarrow.compute
import pyarrow.csv  # noqa: F401
from sklearn.datasets import load_svmlight_file

from hbench.data.files import TextFile
from hbench.data.lines.vector_sets import read_vector_set
from hbench.data.tables.table import Table as Choices
from side_by_side import Table

LEAST_SPEED_UP, MOST_MEMORY = 4, 2


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    memory: float
    """As a multiple of the matrix that was read."""


def ours(file: Path) -> Any:
    dataset: Any = read_vector_set({"train": TextFile(file, None)}, Choices(file), None)
    return dataset.splits["train"].documents.counts


def theirs(file: Path) -> Any:
    return load_svmlight_file(os.fspath(file), multilabel=True)[0]


def cost(read: Any, file: Path) -> Cost:
    before, start, cpu_start = psutil.Process().memory_info().rss, perf_counter(), process_time()
    counts = read(file)
    seconds = perf_counter() - start, process_time() - cpu_start
    added = 1024 * getrusage(RUSAGE_SELF).ru_maxrss - before
    return Cost(*seconds, added / (counts.data.nbytes + counts.indices.nbytes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="Lines of numeric labels and rising ids.")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as scratch,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
    ):
        file = Path(scratch) / "train.txt"
        with options.file.open("rb") as source, file.open("wb") as copy:
            # scikit-learn takes no space after a comma.
            copy.writelines(line.replace(b", ", b",") for line in source)
        rounds = [
            [pool.submit(cost, read, file).result() for read in (ours, theirs)]
            for _ in range(options.rounds)
        ]
    own, peer = (Cost(*map(median, zip(*each, strict=True))) for each in zip(*rounds, strict=True))

    table = Table("Reading vectors", "hbench", "`load_svmlight_file`", "Ratio", "Target")
    for what, mine, other, least in (
        ("Time", own.seconds, peer.seconds, LEAST_SPEED_UP),
        ("CPU time", own.cpu_seconds, peer.cpu_seconds, 0),
    ):
        cells = f"{mine:.2f} s", f"{other:.2f} s", f"{other / mine:.2f}x as fast"
        table.add(what, *cells, f"{least}x" if least else "", met=other >= least * mine)
    shares = (f"{each.memory:.2f}x its result" for each in (own, peer))
    table.add("Memory", *shares, "", f"{MOST_MEMORY}x", met=own.memory <= MOST_MEMORY)
    table.exit()


if __name__ == "__main__":
    main()
