"""A grid on two one-thread workers against one, on a Dask cluster and with --jobs."""

import argparse
import tempfile

from distributed import LocalCluster

from hbench.api.sources import find_problem
from hbench.discovery.catalog import Catalog
from hbench.discovery.settings import one_setting
from hbench.runs.runner import INPUT_FILES, Runner
from hbench.runs.trials import Trial
from hbench.store.database import Database
from hbench.store.rescue import RunWriter
from hbench.workers.limits import Limits
from hbench.workers.memory import MB
from side_by_side import HBENCH, Table, command, median_seconds, timed

LEAST = 1.7
GRID = "svm", "hsvm", "--grid", "C=0.5,1,2,4", "--grid", "balance=0,0.5", "--threads", 1


def client_costs(dataset: str, db: str) -> tuple[float, float]:
    """What more workers cannot share out: the seconds for each run, and the MB for each worker."""
    problem, database = find_problem(dataset, "test"), Database(db)
    trial = Trial(one_setting(Catalog(["svm"]).method("svm"), {}), problem, seed=0)
    made = Runner(trial.setting, trial.seed, Limits()).outcome(trial.planned(), problem.folder)
    writer = RunWriter(database, print)
    [seconds] = median_seconds([lambda: writer.write(problem.benchmark, trial.scored(made))], 21)
    return seconds, sum((problem.folder / name).stat().st_size for name in INPUT_FILES) / MB


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    dataset = parser.parse_args().dataset
    table = Table("16 runs", "One, s", "Two, s", "Speed-up")
    with tempfile.TemporaryDirectory() as scratch:
        submit = HBENCH, "submit", "-d", dataset, "--db", f"{scratch}/board.db"
        command(*submit, "svm", "hsvm", "--split", "validation")()  # Prepares the data.

        def on_a_cluster(workers: int) -> float:
            with LocalCluster(
                n_workers=workers, threads_per_worker=1, dashboard_address=None
            ) as dask:
                return timed(command(*submit, *GRID, "--scheduler", dask.scheduler_address))

        def with_jobs(jobs: int) -> float:
            return timed(command(*submit, *GRID, "--jobs", jobs))

        for name, seconds in {"Dask workers": on_a_cluster, "`--jobs`": with_jobs}.items():
            one, two = seconds(1), seconds(2)
            table.add(name, f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}x", met=one >= LEAST * two)
        each, mb = client_costs(dataset, f"{scratch}/board.db")
    print(f"\nThe client takes {each:.3f} s to score and store a run. The data is {mb:.0f} MB.")
    table.exit()


if __name__ == "__main__":
    main()
