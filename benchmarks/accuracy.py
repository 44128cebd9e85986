"""`blend` against the best peer on each data set's test split.

The peers and the `neural` extra cannot share an environment, so each runs its part into one board.
"""

import argparse
import os
import subprocess
from collections.abc import Container, Iterable
from pathlib import Path
from statistics import fmean

import hbench
from hbench.records import Run
from side_by_side import HBENCH, Table

PEERS = ("pecos", "omikuji", "napkinxc", "topn-centroid", "sklearn-knn")
SLOW_PEERS = ("linear-svc", "hiclass")
TOO_LARGE_FOR_THOSE = ("wordnet", "icd10-large")
LEAST_GAINS = 0.03, 0.06
"""For `blend`, and for it with `minilm`."""
NAMED = str(Path(__file__).with_name("named_peers.py"))


def submit(program: str, db: str, dataset: str, *words: str, **variables: str) -> None:
    command = [program, "submit", *words, "-d", dataset, "--db", db, "--resume", "--json"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=os.environ | variables)


def best(board: Iterable[Run], methods: Container[str], **params: str) -> Run | None:
    runs = (run for run in board if run.method in methods and run.params == params)
    return max(runs, key=accuracy, default=None)


def accuracy(run: Run) -> float:
    return float(run.metrics["accuracy"])


def cell(run: Run | None) -> str:
    if run is None:
        return "-"
    return f"{accuracy(run):.3f}" + f" `{run.method}`" * (run.method != "blend")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+")
    parser.add_argument("--peers", required=True, help="The hbench of the peers' environment.")
    parser.add_argument("--db", required=True, help="Runs that it has are not made again.")
    parser.add_argument("--threads", default="2")
    parser.add_argument("--no-minilm", action="store_true", help="Leave out the slow column.")
    options = parser.parse_args()
    threads = "--threads", options.threads

    table = Table("Data set", "Best peer", "Given the class names", "`blend`", "With `minilm`")
    gains: tuple[list[float], list[float]] = [], []
    for dataset in options.datasets:
        peers = PEERS + SLOW_PEERS * (Path(dataset).name not in TOO_LARGE_FOR_THOSE)
        submit(options.peers, options.db, dataset, *peers, *threads)
        submit(HBENCH, options.db, dataset, "blend", *threads)
        if not Path(dataset, "train.txt").exists():  # LSHTC ships no texts, and no names.
            submit(options.peers, options.db, dataset, NAMED, *threads, NAMED_PEERS=" ".join(peers))
            if not options.no_minilm:
                submit(HBENCH, options.db, dataset, "blend", "-p", "vectorizer=minilm", *threads)
        board = hbench.board(dataset, reference=False, db=options.db)
        runs = [row.run for row in board if row.run.status == "ok"]
        theirs = best(runs, peers), best(runs, [f"{peer}-named" for peer in peers])
        ours = best(runs, ["blend"]), best(runs, ["blend"], vectorizer="minilm")
        to_beat = max(map(accuracy, filter(None, theirs)))
        for column, run in zip(gains, filter(None, ours), strict=False):
            column.append(accuracy(run) - to_beat)
        table.add(board.dataset, *map(cell, theirs + ours), met=gains[0][-1] >= 0)
    means = [fmean(column) for column in gains if column]
    met = all(mean >= least for mean, least in zip(means, LEAST_GAINS, strict=False))
    cells = [*(f"{100 * mean:+.1f}" for mean in means), "-"][:2]
    table.add("Mean gain on the better of those, points", "", "", *cells, met=met)
    table.exit()


if __name__ == "__main__":
    main()
