"""A plugin that goes wrong costs its own run and nothing else."""

import getpass
import json
import signal
import time

import numpy as np
import psutil
import pytest

import hbench
from hbench import Ranking
from hbench.models.answers import BadAnswer, checked_answer
from hbench.workers import supervisor
from hbench.workers.limits import Limits
from hbench.workers.protocol import Job
from hbench.workers.supervisor import supervise

HOG = """
    held = []
    while len(held) < 100:
        held.append(np.ones(2_500_000))
        time.sleep(0.005)
"""


def test_each_failure_is_stored_with_its_log_and_the_others_still_run(project):
    faults = {
        "raises": ("raise RuntimeError('boom')", "error", "RuntimeError: boom"),
        "exits": ("sys.exit(0)", "error", "exited with code 0"),
        "quits": ("os._exit(3)", "error", "exited with code 3"),
        "segfaults": ("import ctypes; ctypes.string_at(0)", "error", "Segmentation fault"),
        "hangs": ("time.sleep(600)", "timeout", "time limit"),
        "eats": (HOG.replace("\n    ", "\n"), "memory", "past the limit of 300 MB"),
    }
    files = [
        project.plugin(name, fit=f"print('last words')\n{code}")
        for name, (code, _, _) in faults.items()
    ]
    project.submit(*files, "majority", "--timeout", 3, "--memory", 300, code=1)

    first, *failures = project.rows()
    assert (first["method"], first["rank"]) == ("majority", 1)
    assert [row["method"] for row in failures] == list(faults)
    for row in failures:
        _, status, cause = faults[row["method"]]
        assert (row["rank"], row["status"], row["metrics"]) == (None, status, {})
        assert cause in row["error"]
        assert "last words" in row["log"]
    assert "hangs failed" in project.run("board", "-d", "shop").out


def test_the_timeout_covers_fit_and_predict_together(project):
    slow = project.plugin("slow", fit="time.sleep(1)", predict="time.sleep(1)")
    [run] = project.submit(slow, "--timeout", 1.7, code=1)
    assert (run["status"], run["error"].split(":")[0]) == ("timeout", "predict")


def test_by_default_a_run_stops_short_of_the_free_memory(project, monkeypatch):
    monkeypatch.setattr(supervisor, "available_mb", lambda: 400)
    [run] = hbench.submit(project.plugin("eats", fit=HOG), dataset="shop")
    assert run.status == "memory"
    assert "limit of 360 MB" in run.error


def test_a_bad_answer_is_a_failure_that_names_the_fault(project):
    answers = {
        "short": ("np.zeros(3, int)", "wrong length: 3 for 20"),
        "floats": ("np.zeros(len(documents))", "floats"),
        "unknown": ("np.full(len(documents), 99)", "unknown node id 99"),
    }
    files = [project.plugin(name, predict=f"return {code}") for name, (code, _) in answers.items()]
    for run in project.submit(*files, code=1):
        assert answers[run["method"]][1] in run["error"]


@pytest.mark.parametrize(
    ("answer", "fault"),
    [
        (None, "returned None"),
        ([[0, 1]], "shape"),
        (["Men"], "integers"),
        ([-1], "unknown node id -1"),
        (Ranking([[-1, 0]], [[1, 0]]), "unknown node id -1"),
        (Ranking([[0, -1, 1]], [[1, 0, 0]]), "after its padding"),
        (Ranking([[0, 1]], [[0, 1]]), "not best first"),
        (Ranking([[0, 1]], [[np.nan, 1]]), "NaN"),
        (Ranking([[0, 1]], [[1]]), "shape"),
    ],
)
def test_other_bad_answers(answer, fault):
    with pytest.raises(BadAnswer, match=fault):
        checked_answer(answer, documents=1, nodes=2)


def test_printing_cannot_spoil_json(project):
    noise = "print('{'); os.write(1, b'\\xff[')"
    [run] = project.submit(project.plugin("noisy", top=noise, fit=noise))
    assert run["status"] == "ok"


def test_a_run_records_no_path_user_or_password(project, monkeypatch):
    monkeypatch.setenv("LOGNAME", "someone42")
    file = project.plugin(
        "leaky",
        body="def __init__(self, vectors, password, url): self.given = vectors, password, url",
        fit="print(self.given, os.getcwd(), os.environ['LOGNAME']); open(self.given[0])",
    )
    params = [f"vectors={project.folder}/v.bin", "password=hunter2", "url=db://me:hunter3@host/x"]
    [run] = project.submit(
        file, *(f"--param={p}" for p in params), dataset=project.folder / "shop", code=1
    )
    assert "v.bin" in run["error"]
    assert "leaky.py" in run["log"]
    stored = json.dumps(run).encode() + (project.folder / "leaderboard.db").read_bytes()
    for secret in (str(project.folder.parent), "site-packages", "hunter", getpass.getuser()):
        assert secret.encode() not in stored


def test_a_worker_that_hangs_as_it_starts_is_stopped(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("import time; time.sleep(60)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    result = supervise(Job(), Limits(import_seconds=0.2))
    assert (result.status, result.error) == ("timeout", "still importing after 0.2 s")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.slow
def test_no_process_or_scratch_file_outlives_the_command(project, ending):
    file = project.plugin(
        "spawns",
        fit="""
        stubborn = "import signal, time; signal.signal(15, signal.SIG_IGN); time.sleep(600)"
        subprocess.Popen([sys.executable, "-c", stubborn], start_new_session=True)
        subprocess.Popen(["/bin/sleep", "600"], env={})
        open("started", "w").close()
        2 ** 10**10  # Holds the GIL.
        """,
    )
    (project.folder / "tmp").mkdir()
    project.env["TMPDIR"] = str(project.folder / "tmp")
    command = project.start("submit", "majority", file, "-d", "shop")
    wait_until((project.folder / "started").exists)
    family = psutil.Process(command.pid).children(recursive=True)
    assert len(family) == 5  # The guard, two workers and the plugin's two.
    command.send_signal(ending)
    assert "Traceback" not in command.communicate(timeout=30)[1]
    wait_until(lambda: not any(map(alive, family)))
    assert not list((project.folder / "tmp").iterdir())
    assert [row["method"] for row in project.rows()] == ["majority"]


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
