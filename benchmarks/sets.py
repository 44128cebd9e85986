"""`svm` against PECOS, and `blend` against the best peer, on test splits with sets of labels.

Run it in the peers' environment. hbench cuts every method's ranking in the same way.
"""

import argparse
import sys
from pathlib import Path
from statistics import fmean

import hbench
from accuracy import PEERS
from side_by_side import THREADS, Table

# One-vs-rest keeps a dense weight for each term and label. HiClass gives only one label.
TOO_LARGE_FOR_LINEAR_SVC = ("pubmed-mesh",)
METRICS = "micro_f", "p_at_1"
MOST_BEHIND_PECOS, LEAST_MEAN_GAIN = 0.005, 0.03


def scores(methods: list[str], dataset: str, db: str, threads: int) -> dict[str, dict[str, float]]:
    """Of each method's run at its defaults, which is made unless the board has it."""
    runs = hbench.submit(methods, dataset=dataset, db=db, resume=True, threads=threads)
    if failed := [run for run in runs if run.status != "ok"]:
        sys.exit(f"{failed[0].method} failed on {dataset}: {failed[0].error}")
    board = hbench.board(dataset, reference=False, db=db)
    return {row.run.method: row.run.metrics for row in board if not row.run.params}


def cell(metrics: dict[str, float]) -> str:
    return " / ".join(f"{metrics[name]:.3f}" for name in METRICS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+")
    parser.add_argument("--db", required=True, help="Runs that it has are not made again.")
    parser.add_argument("--threads", type=int, default=THREADS)
    options = parser.parse_args()

    table = Table(
        "`micro_f` / `p_at_1`", "`pecos`", "`svm`", "Best peer", "`blend`", "Gain, points"
    )
    gains = []
    for dataset in options.datasets:
        name = Path(dataset).name
        peers = [*PEERS, *["linear-svc"] * (name not in TOO_LARGE_FOR_LINEAR_SVC)]
        found = scores(["svm", "blend", *peers], dataset, options.db, options.threads)
        pecos, svm, blend = found["pecos"], found["svm"], found["blend"]
        _, best = max((found[peer]["micro_f"], peer) for peer in peers)
        gains.append(blend["micro_f"] - found[best]["micro_f"])
        close = all(svm[metric] >= pecos[metric] - MOST_BEHIND_PECOS for metric in METRICS)
        cells = cell(pecos), cell(svm), f"{cell(found[best])} `{best}`", cell(blend)
        table.add(name, *cells, f"{100 * gains[-1]:+.1f}", met=close and gains[-1] > 0)
    mean = fmean(gains)
    table.add("Mean", "", "", "", "", f"{100 * mean:+.1f}", met=mean >= LEAST_MEAN_GAIN)
    table.exit()


if __name__ == "__main__":
    main()
