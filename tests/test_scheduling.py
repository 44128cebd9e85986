"""--jobs, --resume and --scheduler."""

import json
import os
import signal
import sqlite3
from contextlib import closing

import psutil
import pytest

from servers import Cluster, mounted
from support import SHOP, corpus, free_port, plugin_source, until, write_table

SETTING = "def __init__(self, n: int = 0): self.n = n"


def gated(folder):
    """A fit that leaves its pid, and then waits for as long as its gate is shut."""
    return f"""
    print(sorted(os.sched_getaffinity(0)), task.threads)
    open(f"{folder}/started-{{self.n}}-{{os.getpid()}}", "w")
    while os.path.exists(f"{folder}/gate-{{self.n}}"): time.sleep(0.02)
    """


def started(project, n):
    return [int(file.name.split("-")[2]) for file in project.folder.glob(f"started-{n}-*")]


def gone(pid):
    return not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


@pytest.mark.skipif(psutil.cpu_count() < 2, reason="it needs two cores")
def test_jobs_run_at_once_on_cores_of_their_own_and_come_back_in_order(project):
    file = project.plugin("mine", body=SETTING, fit=gated(project.folder))
    (project.folder / "gate-0").touch()
    process = project.start("submit", file, "-d", "shop", "--grid", "n=0,1", "--jobs", 2, "--json")
    until(lambda: project.rows("--split", "validation"))
    (project.folder / "gate-0").unlink()
    runs = json.loads(process.communicate()[0])
    assert [(run["params"], run["id"]) for run in runs] == [({}, 2), ({"n": 1}, 1)]
    cores = [json.loads(run["log"].rpartition(" ")[0]) for run in runs]
    assert not set(cores[0]) & set(cores[1])
    assert [run["threads"] for run in runs] == [len(os.sched_getaffinity(0)) // 2] * 2

    crowded = project.run("submit", "majority", "-d", "shop", "--jobs", 999)
    assert "at a time, not 999" in crowded.err


@pytest.mark.skipif(psutil.cpu_count() < 2, reason="it needs two cores")
@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/pod/app", {"pod/cpu.max": "50000 100000", "pod/app/cpu.max": "max 100000"}),
        (
            "3:cpu,cpuacct:/docker/abc",
            {"cpu/cpu.cfs_quota_us": "100000", "cpu/cpu.cfs_period_us": "100000"},
        ),
    ],
    ids=["cgroup v2", "cgroup v1"],
)
def test_a_containers_cpu_quota_sets_the_threads_and_jobs(project, groups, files):
    for name, content in ({"own": groups} | files).items():
        (file := project.folder / "groups" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{content}\n")
    project.prefix = mounted(
        "--bind groups /sys/fs/cgroup; mount --bind groups/own /proc/$$/cgroup"
    )
    assert project.submit("majority")[0]["threads"] == 1
    assert "Running 1 at a time" in project.run("submit", "majority", "-d", "shop", "-j", 2).err


def test_resume_finishes_an_interrupted_grid(project):
    file = project.plugin("mine", body=SETTING, fit=gated(project.folder))
    grid = file, "--grid", "n=0,1,2"
    (project.folder / "gate-1").touch()
    process = project.start("submit", *grid, "-d", "shop")
    [worker] = until(lambda: started(project, 1))
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=30)[1]
    until(lambda: gone(worker))
    (project.folder / "gate-1").unlink()
    assert [run["id"] for run in project.submit(*grid, "--resume")] == [1, 2, 3]
    assert [len(started(project, n)) for n in range(3)] == [1, 2, 1]


@pytest.mark.slow
def test_resume_repeats_a_run_if_anything_that_it_depends_on_has_changed(project):
    file = project.plugin("mine", body=SETTING, top="import helper", fit="1 / (self.n - 9)")
    (project.folder / "helper.py").write_text("")

    def resumed(*options, code=0):
        return project.submit(file, "--resume", *options, code=code)[0]["id"]

    assert [resumed(), resumed("-p", "n=0"), resumed("-p", "n=1"), resumed("--seed", 1)] == [
        1,
        1,
        2,
        3,
    ]
    (project.folder / "helper.py").write_text("EDITED = True")
    assert resumed() == 4
    write_table(project.folder / "shop/train.csv", corpus(SHOP, 8, seed=7))
    assert resumed() == 5
    with closing(sqlite3.connect("leaderboard.db")) as connection, connection:
        connection.execute("UPDATE runs SET libraries = json_replace(libraries, '$.numpy', '0.1')")
    assert resumed() == 6
    assert [resumed("-p", "n=9", code=1) for _ in range(2)] == [7, 8]


@pytest.fixture
def cluster(project):
    with Cluster(project.folder / "cluster") as running:
        running.add_workers(2)
        yield running


@pytest.mark.slow
def test_a_cluster_gives_one_machines_scores_and_is_sent_no_answers(project, cluster):
    grid = "svm", "--grid", "C=0.01,1", "--repeats", 2, "--split", "test"
    write_table(project.folder / "shop/test.csv", corpus(SHOP, 30, seed=1, signal=0))
    there = project.submit(*grid, "--scheduler", cluster.address)
    here = project.submit(*grid)
    kept = ("params", "seed", "metrics", "source_hash", "model_bytes")
    assert [[run[key] for key in kept] for run in there] == [
        [run[key] for key in kept] for run in here
    ]
    for worker in ("worker0", "worker1"):
        sent = (project.folder / "cluster" / worker).glob("**/hbench-*/*")
        assert sorted(file.name for file in sent) == ["questions.zip", "task.zip"]
    resumed = project.submit(*grid, "--scheduler", cluster.address, "--resume")
    assert [run["id"] for run in resumed] == [run["id"] for run in here]


@pytest.mark.slow
def test_a_worker_is_sent_a_file_plugin_and_says_what_it_lacks(project, cluster):
    project.install("local_only", plugin_source("local_only"))
    (project.folder / "helper.py").write_text("")
    files = [
        project.plugin("alone", fit="print(__file__, 'cluster' in __file__)"),
        project.plugin("needy", fit="import helper"),
        project.plugin("hungry", fit="b'x' * 2**30"),
    ]
    options = "--scheduler", cluster.address, "--memory", 400
    alone, needy, hungry, lacked = project.submit(*files, "local_only", *options, code=1)
    assert (alone["status"], alone["log"].split()[-1]) == ("ok", "True")
    assert "only that one file travels" in needy["error"]
    assert hungry["status"] == "memory"
    assert "lacks the plugin of local_only" in lacked["error"]
    for command in (["scale", "majority"], ["tune", files[0], "--grid", "min_df=1,2"]):
        project.run(*command, "-d", "shop", "--scheduler", cluster.address)
    assert {row["threads"] for row in project.rows("--history")} == {1}


@pytest.mark.slow
def test_runs_that_each_fill_a_worker_go_to_both_workers(project):
    file = project.plugin("mine", body=SETTING, fit=gated(project.folder))
    gates = [project.folder / f"gate-{n}" for n in range(2)]
    for gate in gates:
        gate.touch()
    with Cluster(project.folder / "cluster") as cluster:
        cluster.add_workers(2, threads=8, nanny=True)
        options = "--grid", "n=0,1,2", "--threads", 8, "--scheduler", cluster.address
        process = project.start("submit", file, "-d", "shop", *options)
        [first], [second] = (until(lambda n=n: started(project, n)) for n in range(2))
        assert psutil.Process(first).ppid() != psutil.Process(second).ppid()
        assert not started(project, 2)
        gates[1].unlink()
        until(lambda: started(project, 2))  # On the worker that came free.
        gates[0].unlink()
        errors = process.communicate(timeout=120)[1]
    assert process.returncode == 0, errors


@pytest.mark.slow
def test_a_killed_workers_run_is_made_again_and_stored_once(project, cluster):
    file = project.plugin("mine", body=SETTING, fit=gated(project.folder))
    (project.folder / "gate-1").touch()
    options = "--grid", "n=0,1,2,3", "--scheduler", cluster.address
    process = project.start("submit", file, "-d", "shop", *options)
    [fitting] = until(lambda: started(project, 1))
    psutil.Process(fitting).parent().kill()
    until(lambda: gone(fitting))
    (project.folder / "gate-1").unlink()
    assert "Lost 1 of the workers" in process.communicate(timeout=120)[1]
    assert process.returncode == 0
    rows = project.rows("--split", "validation", "--history")
    assert sorted(row["params"].get("n", 0) for row in rows) == [0, 1, 2, 3]
    assert len(started(project, 1)) == 2


@pytest.mark.slow
@pytest.mark.parametrize("victim", ["client", "scheduler"])
def test_runs_stop_with_their_client_or_scheduler_and_finished_ones_stay(project, cluster, victim):
    file = project.plugin("mine", body=SETTING, fit=gated(project.folder))
    (project.folder / "gate-1").touch()
    options = "--grid", "n=0,1", "--scheduler", cluster.address
    process = project.start("submit", file, "-d", "shop", *options)
    [fitting] = until(lambda: project.rows("--split", "validation") and started(project, 1))
    (process if victim == "client" else cluster.scheduler).kill()
    errors = process.communicate(timeout=120)[1]
    if victim == "scheduler":
        assert (process.returncode, "Traceback" in errors) == (1, False), errors
        assert "connection to the scheduler was lost" in errors
    until(lambda: gone(fitting))
    assert len(project.rows("--split", "validation", "--history")) == 1


@pytest.mark.slow
def test_an_address_where_nothing_answers_is_a_plain_error(project):
    address = f"tcp://127.0.0.1:{free_port()}"
    assert "No Dask scheduler answers" in project.refusal(
        "submit", "majority", "--scheduler", address
    )
