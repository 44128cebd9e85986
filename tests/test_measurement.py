"""What a worker is handed, and what it is charged for."""

import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest

import hbench
from hbench.workers.contention import Usage
from support import SHOP, corpus, require

HOLD = "import time; held = b'x' * 500 * 2**20; time.sleep({})"
ENCODER = """
import time, hbench
class Encoder:
    def fit(self, task): pass
    def warm_up(self): time.sleep(1)
    def transform(self, documents): return documents.counts
hbench_vectorizers = hbench.hookimpl(lambda: {"encoder": Encoder})
"""


@pytest.mark.skipif(sys.platform != "linux", reason="spikes are measured to 10% on Linux")
@pytest.mark.parametrize(
    "code",
    [
        HOLD.format(0.02) + "; del held",
        f"subprocess.run([sys.executable, '-c', {HOLD.format(0.5)!r}])",
        f"if not os.fork(): exec({HOLD.format(0.5)!r}); os._exit(0)\nos.wait()",
        f"subprocess.Popen([sys.executable, '-c', {HOLD.format(60)!r}]); time.sleep(2.5)",
    ],
    ids=["spike", "child", "fork", "unreaped child"],
)
@pytest.mark.slow
def test_500_mb_are_measured_to_within_a_tenth(project, code):
    [run] = project.submit(project.plugin("holds", fit=code))
    assert run["fit"]["peak_mb"] - run["fit"]["before_mb"] == pytest.approx(500, rel=0.1)
    assert run["predict"]["peak_mb"] < 150


def test_the_parents_memory_is_not_counted(project):
    held = np.ones(500 * 2**20, np.uint8)
    [run] = hbench.submit("majority", dataset="shop")
    assert run.fit.peak_mb < 150 < held.nbytes / 2**20


@pytest.mark.slow
def test_the_clock_covers_the_constructor_and_not_imports_saving_or_loading(project):
    (project.folder / "early.py").write_text("import time; time.sleep(1)")
    (project.folder / "late.py").write_text("import time; time.sleep(1)")
    file = project.plugin(
        "timed",
        top="import early",
        body="""
        n_models = 7
        def __init__(self): time.sleep(0.2)
        def save(self, folder): time.sleep(1); (folder / "weights").write_bytes(bytes(1234))
        @classmethod
        def load(cls, folder): time.sleep(1); return cls()
        """,
        fit="import late",
    )
    [run] = project.submit(file)
    fit, predict = run["fit"], run["predict"]
    assert 0.2 <= fit["seconds"] < 1 <= min(fit["io_seconds"], predict["io_seconds"])
    assert predict["seconds"] < 1
    assert fit["import_seconds"] >= 2
    assert run["models"] == 7
    assert 1234 <= run["model_bytes"] < 1234 + 400  # Beside the weights lies hbench's own state.
    assert fit["own_off_clock_seconds"] >= 2.9
    assert predict["own_off_clock_seconds"] >= 1.9
    [row] = project.rows()
    assert "off_clock" in row["cost_caveats"]
    assert not row["frontier"]


@pytest.mark.slow
def test_libraries_and_an_encoders_weights_are_not_the_plugins_own_time(project):
    (project.folder / "site-packages").mkdir()
    (project.folder / "site-packages/library.py").write_text("import time; time.sleep(1)")
    (project.folder / "encoder.py").write_text(ENCODER)
    fit = "hbench.Vectorizer('encoder.py').fit(task).transform(task.documents)"
    [run] = project.submit(project.plugin("thin", top="import library", fit=fit), "--threads", 1)
    cost = run["fit"]
    assert min(cost["import_seconds"], cost["io_seconds"]) >= 1 > 2 * cost["own_off_clock_seconds"]
    [bundled] = hbench.submit("lcpn", dataset="shop", threads=1)
    assert bundled.fit.own_off_clock_seconds == bundled.predict.own_off_clock_seconds == 0


@pytest.mark.skipif(sys.platform != "linux", reason="spikes are measured on Linux")
def test_the_peak_of_loading_a_model_counts(project):
    body = """
    def save(self, folder): pass
    @classmethod
    def load(cls, folder): b"x" * 300 * 2**20; return cls()
    """
    [run] = hbench.submit(project.plugin("rebuilds", body=body), dataset="shop")
    assert run.predict.peak_mb > 300 > run.predict.before_mb


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux reports waiting")
def test_waiting_for_a_core_that_others_hold_is_recorded_and_sleeping_is_not(project):
    core = min(os.sched_getaffinity(0))
    fit = f"""
    os.sched_setaffinity(0, [{core}])
    def work():
        while time.thread_time() < 0.4: pass
    thread = threading.Thread(target=work); thread.start(); thread.join()
    """
    predict = "time.sleep(0.5); return [0] * len(documents)"
    file = project.plugin("waits", top="import threading", fit=fit, predict=predict)
    rival = f"import os; os.sched_setaffinity(0, [{core}])\nwhile True: pass"
    # The scheduler may share a core out by session, and a worker has one of its own.
    with subprocess.Popen([sys.executable, "-c", rival], start_new_session=True) as process:
        try:
            [run] = hbench.submit(file, dataset="shop", threads=1)
        finally:
            process.kill()
    assert run.fit.seconds / 4 < run.fit.waited_seconds < run.fit.seconds
    assert run.predict.waited_seconds < run.predict.seconds / 5


@pytest.mark.parametrize(
    ("usage", "lost"),
    [
        (Usage(wall=10, cores=2, busy=20, own=10, ran=10, queued=0), 0),
        (Usage(wall=10, cores=2, busy=20, own=20, ran=20, queued=60), 0),
        (Usage(wall=10, cores=2, busy=20, own=2, ran=2, queued=8), 8),
        (Usage(wall=10, cores=2, busy=20, own=10, ran=10, queued=70), 5),
        (Usage(wall=10, cores=2, busy=20, own=10, ran=1, queued=1), 5),
    ],
    ids=["a core each", "own threads", "one thread", "own threads and others", "brief threads"],
)
def test_only_what_other_programs_took_counts_as_waiting(usage, lost):
    assert usage.lost_seconds() == pytest.approx(lost)


@pytest.mark.slow
def test_pytorch_is_seeded_whenever_it_is_imported(project):
    require("torch", "neural")
    draw = "import torch; print(torch.rand(1).item())"
    late = project.plugin("late", fit=draw)
    early = project.plugin("early", top="import torch", fit=draw)
    runs = hbench.submit(late, early, dataset="shop", repeats=2, threads=1)
    first, second, *again = (run.log for run in runs)
    assert [first, second] == again
    assert first != second


@pytest.mark.slow
def test_compiling_is_recorded_apart_and_childrens_cpu_is_charged(project):
    burn = "import time\nwhile time.process_time() < 0.5: pass"
    file = project.plugin(
        "compiles",
        top="import numba",
        fit="numba.njit(lambda n: np.sort(np.arange(n)).sum())(9)",
        predict=f"subprocess.run([sys.executable, '-c', {burn!r}]); return [0] * len(documents)",
    )
    [run] = project.submit(file)
    assert run["fit"]["compile_seconds"] > 5 * run["fit"]["seconds"]
    assert run["predict"]["cpu_seconds"] >= 0.45


def test_fit_sees_training_data_and_predict_sees_shuffled_documents_elsewhere(project):
    file = project.plugin(
        "spy",
        top="import json",
        fit="""
        self.seen = {"pid": os.getpid(), "train": task.documents.texts, "seed": task.seed}
        self.seen |= {"threads": [task.threads, os.environ["OMP_NUM_THREADS"]]}
        self.seen |= {"vocabulary": task.documents.vocabulary, "rows": len(task.descriptions)}
        self.nodes = {"".join(task.taxonomy.path(n)).lower(): n for n in task.labels}
        """,
        predict="""
        print(json.dumps(self.seen | {"test": documents.texts, "fresh": os.getpid()}))
        return [self.nodes[text.split()[0][:-1]] for text in documents.texts]
        """,
    )
    [run] = project.submit(file, "--seed", 5, "--threads", 1)
    seen = json.loads(run["log"])
    train, test = ([text for text, _ in corpus(SHOP, *size)] for size in ((8, 0), (4, 1)))
    assert (seen["train"], seen["seed"], seen["threads"], seen["rows"]) == (train, 5, [1, "1"], 8)
    assert set(seen["vocabulary"]) == set(" ".join(train).split())
    assert seen["test"] != test
    assert sorted(seen["test"]) == sorted(test)
    assert seen["pid"] != seen["fresh"]
    assert run["metrics"]["accuracy"] == 1


def test_a_terminal_shows_live_progress(project):
    file = project.plugin("steps", fit="task.progress(1, 2); time.sleep(1)")
    screen, terminal = pty.openpty()
    project.env["TERM"] = "xterm"
    command = project.start("submit", file, "-d", "shop", stderr=terminal)
    os.close(terminal)
    shown = b""
    with suppress(OSError):  # Linux ends a terminal's output with an error.
        while chunk := os.read(screen, 4096):
            shown += chunk
    assert "steps" in command.communicate()[0]
    assert b"steps on shop: fit" in shown
