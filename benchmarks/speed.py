"""The speed targets, each as a ratio to a peer. It runs in the peers' environment."""

import argparse
import tempfile
from pathlib import Path

from side_by_side import Result, Table, at_defaults, command, median_seconds, race

STRATEGIES = ("flat", "lcn", "lcpn", "lcl", "global")
SYNTHETIC = "LSHTC-shaped"
# The least speed-up for each method over a peer, and whether it must be as accurate.
TARGETS: dict[str, list[tuple[str, str, float, bool]]] = {
    "wordnet": [
        ("svm", "pecos", 4, True),
        ("knn", "sklearn-knn", 20, True),
        ("centroid", "topn-centroid", 0, True),
        ("blend", "pecos", 1 / 5, True),
        *((strategy, "pecos", 1 / 10, False) for strategy in STRATEGIES),
    ],
    "icd10-large": [("svm", "pecos", 4, True), ("blend", "pecos", 1 / 5, True)],
    SYNTHETIC: [
        ("svm", "pecos", 4, False),
        ("centroid", "topn-centroid", 3, False),
        ("blend", "pecos", 1 / 5, False),
    ],
}
OTHERS_ON_SYNTHETIC = [
    *((method, "pecos", 1 / 3, False) for method in ("hsvm", "knn-nb", "knn", "echo")),
    *((m, "pecos", 1 / 10, False) for m in ("poly-svm", "two-level-svm", "pa", "ooz", "online")),
]


def methods(table: Table, name: str, dataset: str | Path, rounds: int) -> None:
    entrants = dict.fromkeys(each for target in TARGETS[name] for each in target[:2])
    results = race(at_defaults(*entrants), dataset, rounds)
    for method, peer, least, as_accurate in TARGETS[name]:
        ours, theirs = results[method], results[peer]
        speed_up = theirs.seconds / ours.seconds
        met = speed_up >= least and (ours.accuracy >= theirs.accuracy or not as_accurate)
        wanted = [f"{least:.2g}x"] * (least > 0) + ["as accurate"] * as_accurate
        cells = f"`{method}` on {name}", f"`{peer}`", _figures(ours), _figures(theirs)
        table.add(*cells, f"{speed_up:.2f}x as fast", ", ".join(wanted), met=met)
    if name == SYNTHETIC:
        ours_mb, theirs_mb = results["svm"].peak_mb, results["pecos"].peak_mb
        cells = f"`svm`'s memory on {name}", "`pecos`", f"{ours_mb:,.0f} MB", f"{theirs_mb:,.0f} MB"
        table.add(*cells, f"{ours_mb / theirs_mb:.2f} of it", "0.5", met=ours_mb <= theirs_mb / 2)
        lshtc = (method for method, *_ in TARGETS[name] if method != "blend")
        most, method = max((results[method].peak_mb, method) for method in lshtc)
        cells = f"The most memory: `{method}`", "`pecos`", f"{most:,.0f} MB", cells[-1]
        table.add(*cells, f"{most / theirs_mb:.2f} of it", "1", met=most <= theirs_mb)


def commands(table: Table, programs: Path, scratch: str) -> None:
    hbench, python = programs / "hbench", programs / "python"
    submit = "submit", "majority", "--db", f"{scratch}/board.db"
    for words, imports, most in (
        (submit, "sklearn.svm", 1.5),
        (["--help"], "typer, rich.console", 3),
    ):
        pair = command(hbench, *words), command(python, "-c", f"import {imports}")
        ours, theirs = median_seconds(pair, rounds=7)
        cells = (
            f"`hbench {' '.join(words[:2])}`",
            f"`import {imports}`",
            f"{ours:.2f} s",
            f"{theirs:.2f} s",
        )
        table.add(*cells, f"{ours / theirs:.2f}x as long", f"{most:g}x", met=ours <= most * theirs)


def _figures(result: Result) -> str:
    return f"{result.seconds:.2f} s, {result.accuracy:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wordnet", type=Path)
    parser.add_argument("shaped", type=Path, help="The synthetic corpus's task folder.")
    parser.add_argument("plain", type=Path, help="The bin folder of an install of hbench alone.")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument(
        "--all", action="store_true", help="Also every LSHTC method, which is slow."
    )
    options = parser.parse_args()
    TARGETS[SYNTHETIC] += OTHERS_ON_SYNTHETIC * options.all

    table = Table("What", "Against", "Ours", "Theirs", "Ratio", "Target")
    for name, dataset in zip(
        TARGETS, (options.wordnet, "icd10-large", options.shaped), strict=True
    ):
        methods(table, name, dataset, options.rounds)
    with tempfile.TemporaryDirectory() as scratch:
        commands(table, options.plain, scratch)
    table.exit()


if __name__ == "__main__":
    main()
