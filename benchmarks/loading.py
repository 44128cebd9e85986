"""Time reading and counting a table of DBPedia's size, beside pandas with CountVectorizer.

The table is made from the sentences of a sample. Prints a Markdown table of medians, and exits
with 1 if a target is missed.
"""

import argparse
import csv
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

ROWS = 340_000
ROUNDS = 3
PANDAS = """
import sys, pandas
from sklearn.feature_extraction.text import CountVectorizer
CountVectorizer().fit_transform(pandas.read_csv(sys.argv[1])["text"])
"""
HBENCH = """
import sys
from hbench.api.sources import find_problem
find_problem(sys.argv[1], "test")
"""


def write_table(sample: Path, file: Path, rows: int) -> None:
    """Each text joins halves of two articles, and some new words, as a growing corpus brings."""
    with sample.open(encoding="utf-8", newline="") as source:
        header, *articles = csv.reader(source)
    rng = random.Random(0)
    with file.open("w", encoding="utf-8", newline="") as output:
        writer = csv.writer(output)
        writer.writerow(header)
        for _ in range(rows):
            (first, *label), (second, *_) = rng.choices(articles, k=2)
            rare = " ".join(f"w{rng.randrange(2 * rows):x}" for _ in range(3))
            writer.writerow(
                [f"{first[: len(first) // 2]} {rare} {second[len(second) // 2 :]}", *label]
            )


def cost(program: str, file: Path, cache: Path) -> tuple[float, float]:
    """Seconds and peak MB of a whole process."""
    start, environment = time.perf_counter(), os.environ | {"HBENCH_CACHE": str(cache)}
    process = subprocess.Popen([sys.executable, "-c", program, file], env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("A timed program failed.")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sample", type=Path, help="a CSV file of text,l1,l2,l3")
    sample = parser.parse_args().sample
    costs: dict[str, list[tuple[float, float]]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        full, tenth = Path(scratch) / "full.csv", Path(scratch) / "tenth.csv"
        write_table(sample, full, ROWS)
        write_table(sample, tenth, ROWS // 10)
        print(f"{ROWS:,} rows, {full.stat().st_size / 1e6:.0f} MB\n")
        cases = {
            "pandas and CountVectorizer": (PANDAS, full),
            "hbench": (HBENCH, full),
            "hbench, from the cache": (HBENCH, full),
            "hbench, a tenth of the rows": (HBENCH, tenth),
        }
        for _ in range(ROUNDS):
            with tempfile.TemporaryDirectory() as cache:
                for name, case in cases.items():
                    costs.setdefault(name, []).append(cost(*case, Path(cache)))

    seconds, memory = ([median(run[n] for run in runs) for runs in costs.values()] for n in (0, 1))
    print("| Program | Seconds | Speed-up | Peak MB |\n|---|--:|--:|--:|")
    for name, taken, peak in zip(costs, seconds, memory, strict=True):
        print(f"| {name} | {taken:.2f} | {seconds[0] / taken:.1f}x | {peak:,.0f} |")
    pandas, fresh, cached, small = seconds
    met = {
        "2x as fast": pandas / fresh >= 2,
        "no more memory": memory[1] <= memory[0],
        "10x as fast again from the cache": fresh / cached >= 10,
        "linear growth": fresh / small <= 12,
    }
    sys.exit("\n".join(f"Missed: {target}" for target, holds in met.items() if not holds) or 0)


if __name__ == "__main__":
    main()
