"""`blend` against the best peer on each data set's test split.

The peers and the `neural` extra cannot share an environment, so each runs its part into one board.
"""

import argparse
import subprocess
from pathlib import Path
from statistics import fmean

import hbench
from side_by_side import HBENCH, Table

PEERS = ("pecos", "omikuji", "napkinxc", "topn-centroid", "sklearn-knn")
SLOW_PEERS = ("linear-svc", "hiclass")
TOO_LARGE_FOR_THOSE = ("wordnet", "icd10-large")
LEAST_GAIN, LEAST_GAIN_WITH_MINILM = 0.03, 0.06


def submit(program: str, db: str, dataset: str, *words: str) -> None:
    command = [program, "submit", *words, "-d", dataset, "--db", db, "--resume", "--json"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+")
    parser.add_argument("--peers", required=True, help="The hbench of the peers' environment.")
    parser.add_argument("--db", required=True, help="Runs that it has are not made again.")
    parser.add_argument("--threads", default="2")
    options = parser.parse_args()
    threads = "--threads", options.threads

    table = Table("Data set", "Best peer", "`blend`", "With `minilm`")
    gains: tuple[list[float], list[float]] = [], []
    for dataset in options.datasets:
        peers = PEERS + SLOW_PEERS * (Path(dataset).name not in TOO_LARGE_FOR_THOSE)
        submit(options.peers, options.db, dataset, *peers, *threads)
        submit(HBENCH, options.db, dataset, "blend", *threads)
        if not Path(dataset, "train.txt").exists():  # LSHTC ships no texts.
            submit(HBENCH, options.db, dataset, "blend", "-p", "vectorizer=minilm", *threads)
        board = hbench.board(dataset, reference=False, db=options.db)
        peer = next(row.run for row in board if row.run.method in peers)
        blends = sorted(
            (r.run for r in board if r.run.method == "blend"), key=lambda r: len(r.params)
        )
        best, *ours = (run.metrics["accuracy"] for run in (peer, *blends))
        for column, accuracy in zip(gains, ours, strict=False):
            column.append(accuracy - best)
        cells = [*(f"{accuracy:.3f}" for accuracy in ours), "-"][:2]
        table.add(board.dataset, f"{best:.3f} `{peer.method}`", *cells, met=ours[0] >= best)
    plain, embedded = map(fmean, gains)
    met = plain >= LEAST_GAIN and embedded >= LEAST_GAIN_WITH_MINILM
    table.add("Mean gain, points", "", f"{100 * plain:+.1f}", f"{100 * embedded:+.1f}", met=met)
    table.exit()


if __name__ == "__main__":
    main()
