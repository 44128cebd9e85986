"""Starting a worker, holding it to its limits, and leaving nothing of it behind."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from math import inf
from pathlib import Path
from typing import IO, Any

import psutil

from hbench.folders import cache_folder
from hbench.records import Status
from hbench.runs.family import MARK_VARIABLE, Family
from hbench.runs.memory import available_mb, total_mb

Event = dict[str, Any]

_PYTHON_MODULE = (sys.executable, "-P", "-u", "-m")
_THREAD_VARIABLES = (
    "LOKY_MAX_CPU_COUNT",
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "RAYON_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
DEFAULT_MEMORY_SHARE = 0.9
_SAMPLE_SECONDS = 0.02
_LOG_BYTES = 20_000


@dataclass(frozen=True)
class Limits:
    threads: int = 1
    seconds: float = inf
    """From the end of a worker's imports."""
    import_seconds: float = 300
    memory_mb: float | None = None
    """None for most of what the machine has free."""
    cores: tuple[int, ...] = ()
    """The processors that it is held to, where the system allows; none for any."""


@dataclass
class Ending:
    """How a worker ended."""

    status: Status = "ok"
    error: str | None = None
    result: Event = field(default_factory=dict)
    seconds: float = 0.0
    peak_mb: float = 0.0
    log: str = ""


@contextmanager
def workspace() -> Iterator[Path]:
    """A scratch folder for workers. Neither it nor they outlive this process, even if killed."""
    with tempfile.TemporaryDirectory(prefix="hbench-", ignore_cleanup_errors=True) as folder:
        command = [*_PYTHON_MODULE, "hbench.runs.guard", folder]
        quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, start_new_session=True, **quiet
        ) as guard:
            yield Path(folder)
            guard.kill()  # After an exception it stays, and sweeps up once its input closes.


def supervise(
    function: str,
    job: Event,
    folder: Path,
    limits: Limits,
    hear: Callable[[Event], None] = lambda event: None,
) -> Ending:
    """Call `function(job, tell)` in a worker. What it tells is passed to `hear`.

    So is a "tick" at each look at it, and an exception from `hear` stops the worker.
    """
    job_file, events_file, log_file = (folder / name for name in ("job", "events", "log"))
    job_file.write_text(json.dumps(job | {"function": function, "events": str(events_file)}))
    family = Family(str(folder), strangers=set(psutil.pids()))
    with log_file.open("w+b") as log, events_file.open("w+b") as events:
        worker = subprocess.Popen(
            [*_PYTHON_MODULE, "hbench.runs.worker", job_file],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env=_environment(folder, limits.threads),
            start_new_session=True,
        )
        try:
            family.adopt(worker.pid)
            if limits.cores:
                with suppress(AttributeError, psutil.Error):
                    psutil.Process(worker.pid).cpu_affinity(list(limits.cores))
            ending = _watch(worker, family, events, limits, hear)
        finally:
            worker.kill()
            worker.wait()
            family.kill()
        log.seek(max(0, log_file.stat().st_size - _LOG_BYTES))
        ending.log = log.read().decode(errors="replace")
    return ending


def _watch(
    worker: subprocess.Popen[bytes],
    family: Family,
    events: IO[bytes],
    limits: Limits,
    hear: Callable[[Event], None],
) -> Ending:
    ending = Ending()
    memory_mb = limits.memory_mb or DEFAULT_MEMORY_SHARE * available_mb()
    launched = time.monotonic()
    imported, measuring = None, False
    earlier: list[psutil.Process] = []
    while True:
        now, exit_code = time.monotonic(), worker.poll()
        living = family.living()
        # A newborn process may still share its parent's memory, which would then count twice.
        used_mb = total_mb([process for process in living if process in earlier])
        earlier, sampling_seconds, was_measuring = living, time.monotonic() - now, measuring
        hear({"event": "tick"})
        for event in _new_events(events):
            hear(event)
            match event["event"]:
                case "imported":
                    imported = now
                case "measuring" | "measured":
                    measuring = event["event"] == "measuring"
                case "done":
                    ending.result = event
                    ending.peak_mb = max(ending.peak_mb, event.get("cost", {}).get("peak_mb", 0))
                case "failed":
                    return Ending("memory" if event["out_of_memory"] else "error", event["error"])
        if was_measuring and measuring:
            ending.peak_mb = max(ending.peak_mb, used_mb)
        ending.seconds = 0 if imported is None else now - imported

        if (most := max(used_mb, ending.peak_mb)) > memory_mb:
            return Ending("memory", f"used {most:,.0f} MB, past the limit of {memory_mb:,.0f} MB")
        if ending.result:
            return ending
        if exit_code is not None:
            return Ending("error", _cause_of_death(exit_code))
        if ending.seconds > limits.seconds:
            return Ending("timeout", "stopped at the time limit")
        if imported is None and now - launched > limits.import_seconds:
            return Ending("timeout", f"still importing after {limits.import_seconds:g} s")
        # Sampling a large family is slow, and must not take the cores that it measures.
        time.sleep(min(max(_SAMPLE_SECONDS, 10 * sampling_seconds), 0.1))


def _new_events(events: IO[bytes]) -> Iterator[Event]:
    while (line := events.readline()).endswith(b"\n"):
        yield json.loads(line)
    events.seek(-len(line), os.SEEK_CUR)


def _cause_of_death(exit_code: int) -> str:
    if exit_code >= 0:
        return f"the plugin exited with code {exit_code}"
    return f"the process died of signal {-exit_code} ({signal.strsignal(-exit_code)})"


def _environment(folder: Path, threads: int) -> dict[str, str]:
    environment = os.environ | dict.fromkeys(_THREAD_VARIABLES, str(threads))
    environment |= {MARK_VARIABLE: str(folder), "TMPDIR": str(folder), "PYTHONHASHSEED": "0"}
    for secret in ("HBENCH_DB", "PGPASSWORD"):  # A plugin's log is stored, and may be shared.
        environment.pop(secret, None)
    environment["PYTHONIOENCODING"] = "utf-8:backslashreplace"
    if not os.access(Path(__file__).parent, os.W_OK):
        environment.setdefault("NUMBA_CACHE_DIR", str(cache_folder() / "numba"))
    return environment
