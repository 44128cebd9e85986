"""What hbench itself costs: each command and function, and a board of 10,000 runs against 10."""

import argparse
import os
import tempfile
from collections.abc import Callable
from contextlib import chdir
from dataclasses import replace
from functools import partial
from pathlib import Path
from uuid import uuid4

import numpy as np

import hbench
from hbench.labels import Predictions
from hbench.records import Outcome
from hbench.store import queries
from hbench.store.database import Database
from side_by_side import HBENCH, Table, command, median_seconds, timed

MOST = 2


def crowded_boards(table: Table, dataset: str) -> None:
    """Copies of a real run, each with a tenth of its answers moved to other documents."""
    [run] = hbench.submit("svm", dataset=dataset, db="real.db", quiet=True)
    benchmark = queries.load_benchmark(Database("real.db"), run.fingerprint)
    nodes = queries.load_predictions(Database("real.db"), [run.uuid])[run.uuid].chosen
    rng = np.random.default_rng(0)

    def copy(row: int, seed: int) -> Outcome:
        moved = np.where(rng.random(len(nodes)) < 0.1, rng.permutation(nodes), nodes)
        metrics = hbench.evaluate(benchmark.taxonomy, benchmark.truth, moved)
        fresh = replace(run, uuid=str(uuid4()), params={"C": row}, seed=seed, metrics=metrics)
        return Outcome(fresh, Predictions(moved))

    for name, rows, seeds in (("few.db", 10, 1), ("many.db", 200, 50)):
        copies = (copy(row, seed) for row in range(rows) for seed in range(seeds))
        queries.add_runs(Database(name), ((benchmark, each) for each in copies))
    board = HBENCH, "board", "-d", run.dataset, "--no-reference", "--db"
    few, many = median_seconds([command(*board, "few.db"), command(*board, "many.db")], rounds=5)
    table.add("`board` with 10 runs", f"{few:.2f}", "")
    cell = f"{many:.2f} ({many / few:.2f}x)"
    table.add("`board` with 10,000 runs: 200 rows of 50 seeds", cell, "", met=many <= MOST * few)


def commands(table: Table, dataset: str) -> None:
    Path("one.txt").write_text("acute inflammation of the appendix\n")
    name = hbench.submit("svm", "hsvm", dataset=dataset, quiet=True)[0].dataset
    pairs: dict[str, Callable[[], object]] = {
        f"submit svm -d {dataset}": partial(hbench.submit, "svm", dataset=dataset, quiet=True),
        f"board -d {name}": partial(hbench.board, name),
        "summary": hbench.summary,
        "show svm": partial(hbench.show, "svm"),
        "compare svm hsvm": partial(hbench.compare, "svm", "hsvm"),
        f"plot sizes -d {name}": partial(hbench.plot, "sizes", dataset=name),
        "report": hbench.report,
        "export -o runs.zip": partial(hbench.export_runs, "runs.zip"),
        "import runs.zip": partial(hbench.import_runs, "runs.zip"),
        "plugins": hbench.plugins,
        "check svm": partial(hbench.check, "svm"),
        f"datasets show {dataset}": partial(hbench.audit_dataset, dataset),
        f"train svm -o m.hb -d {dataset}": partial(
            hbench.train, "svm", "m.hb", dataset=dataset, quiet=True
        ),
        "predict m.hb one.txt -o out.csv": partial(hbench.predict, "m.hb", "one.txt", "out.csv"),
    }
    for words, function in pairs.items():
        times = median_seconds([command(HBENCH, *words.split()), function], rounds=1)
        short = words.partition(" -")[0].replace(dataset, "").strip()
        table.add(f"`{short}`", *(f"{each:.2f}" for each in times))
    [seconds] = median_seconds([partial(hbench.Model("m.hb").predict, ["acute appendicitis"])], 99)
    table.add("One text, with the model loaded", "", f"{seconds:.4f}")


def first_run(table: Table, dataset: str) -> None:
    """With no compiled kernels, no cached data and no board."""
    cold = "env", "NUMBA_CACHE_DIR=cold/numba", "HBENCH_CACHE=cold/cache", "HBENCH_DB=cold.db"
    table.add(
        "The first `submit svm`",
        f"{timed(command(*cold, HBENCH, 'submit', 'svm', '-d', dataset)):.1f}",
        "",
    )


def main() -> None:
    parts = {"commands": commands, "boards": crowded_boards, "first-run": first_run}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", help="A name, or an absolute path.")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    table = Table("Seconds for", "The command", "The function, once imported")
    os.environ.pop("HBENCH_DB", None)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for part in options.only:
            parts[part](table, options.dataset)
    table.exit()


if __name__ == "__main__":
    main()
