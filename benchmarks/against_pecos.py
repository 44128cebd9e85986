"""Time methods side by side with PECOS, through hbench's own runner. `make benchmark` runs it.

Prints a Markdown table of medians, and exits with 1 if a target is missed.
"""

import argparse
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import hbench
from hbench.records import Run

THREADS = 2
SVM_SPEED_UP = 4.0
SLOWER_METHODS = ("poly-svm", "two-level-svm", "pa", "ooz", "online")
METHODS = ("svm", "hsvm", "centroid", "knn-nb", "knn", "echo", *SLOWER_METHODS)
SYNTHETIC = "shaped"


@dataclass(frozen=True)
class Result:
    accuracy: float
    seconds: float
    peak_mb: float

    @classmethod
    def of(cls, runs: list[Run]) -> "Result":
        def figures(key: str) -> list[float]:
            values = [value for run in runs if (value := run.figure(key)) is not None]
            if len(values) < len(runs):
                sys.exit(f"{runs[0].method} failed on {runs[0].dataset}")
            return values

        times = zip(figures("fit_seconds"), figures("predict_seconds"), strict=True)
        return cls(median(figures("accuracy")), median(map(sum, times)), median(figures("peak_mb")))


def measure(methods: list[str], dataset: str, rounds: int, db: Path) -> list[Run]:
    """Rounds alternate the methods, so that drift in the machine's speed reaches them all."""
    return [
        run
        for seed in range(rounds)
        for run in hbench.submit(methods, dataset=dataset, seed=seed, threads=THREADS, db=db)
    ]


def missed_targets(method: str, ours: Result, pecos: Result, synthetic: bool) -> list[str]:
    met = {}
    if synthetic:
        allowed = 10 if method in SLOWER_METHODS else 3
        met[f"within {allowed}x the time"] = ours.seconds <= allowed * pecos.seconds
        met["less memory"] = ours.peak_mb < pecos.peak_mb
    if method == "svm":
        met[f"{SVM_SPEED_UP:g}x as fast"] = pecos.seconds / ours.seconds >= SVM_SPEED_UP
        met["no less accurate"] = synthetic or ours.accuracy >= pecos.accuracy
    return [target for target, holds in met.items() if not holds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+")
    parser.add_argument("--methods", nargs="+", default=METHODS)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()

    methods, missed = ["pecos", *options.methods], []
    print("| Data set | Method | Accuracy | Fit + predict, s | Speed-up over PECOS | Peak MB |")
    print("|---|---|--:|--:|--:|--:|")
    for dataset in options.datasets:
        with tempfile.TemporaryDirectory() as scratch:
            runs = measure(methods, dataset, options.rounds, Path(scratch) / "board.db")
        results = {name: Result.of([r for r in runs if r.method == name]) for name in methods}
        name, pecos = runs[0].dataset, results["pecos"]
        for method, result in results.items():
            print(
                f"| {name} | `{method}` | {result.accuracy:.3f} | {result.seconds:.2f} "
                f"| {pecos.seconds / result.seconds:.1f}x | {result.peak_mb:,.0f} |",
                flush=True,
            )
            if method != "pecos":
                targets = missed_targets(method, result, pecos, SYNTHETIC in name)
                missed += [f"Missed: {method} on {name}: {target}" for target in targets]
    sys.exit("\n".join(missed) or 0)


if __name__ == "__main__":
    main()
