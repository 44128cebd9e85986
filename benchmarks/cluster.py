"""A grid on two one-thread workers against one, on a Dask cluster and with --jobs."""

import argparse
import tempfile

from distributed import LocalCluster

from side_by_side import HBENCH, Table, command, timed

LEAST = 1.7
GRID = "svm", "hsvm", "--grid", "C=0.5,1,2,4", "--grid", "balance=0,0.5", "--threads", 1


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
    table.exit()


if __name__ == "__main__":
    main()
