"""Starting workers, which wait for their jobs in a scratch folder."""

import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import psutil

from hbench.compiled_cache import numba_environment
from hbench.workers.limits import Limits
from hbench.workers.process_tree import MARK_VARIABLE
from hbench.workers.protocol import Job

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
_LOG_BYTES = 20_000
_POLL_SECONDS = 0.005


@dataclass(frozen=True)
class Worker:
    process: subprocess.Popen[bytes]
    folder: Path
    events: IO[bytes]
    log: IO[bytes]

    def is_importing(self) -> bool:
        return not _size(self.events) and self.process.poll() is None

    def begin(self, job: Job[Any]) -> None:
        assert self.process.stdin
        with suppress(OSError), self.process.stdin as pipe:  # Its supervisor reports its death.
            pipe.write(pickle.dumps(job))

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()

    def log_tail(self) -> str:
        self.log.seek(max(0, _size(self.log) - _LOG_BYTES))
        return self.log.read().decode(errors="replace")


@contextmanager
def workspace() -> Iterator[Path]:
    """A scratch folder for workers. Neither it nor they outlive this process, even if killed."""
    with tempfile.TemporaryDirectory(prefix="hbench-", ignore_cleanup_errors=True) as folder:
        command = [*_PYTHON_MODULE, "hbench.workers.guard", folder]
        quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, start_new_session=True, **quiet
        ) as guard:
            yield Path(folder)
            guard.kill()  # After an exception it stays, and sweeps up once its input closes.


@contextmanager
def idle_workers(
    count: int, modules: Sequence[str], folder: Path, limits: Limits
) -> Iterator[list[Worker]]:
    """They import `modules` side by side, one to a thread of `limits`, and are then all idle.

    The wait for that ends at the limit on imports, and leaves one that hangs to its supervisor.
    """
    deadline = time.monotonic() + limits.import_seconds
    with ExitStack() as stack:
        workers: list[Worker] = []
        for number in range(count):
            _wait_for_imports(workers, deadline, most=limits.threads - 1)
            events, log = (
                stack.enter_context((folder / f"{name}-{number}").open("w+b"))
                for name in ("events", "log")
            )
            process = subprocess.Popen(
                [*_PYTHON_MODULE, "hbench.workers.worker", events.name, *modules],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                env=_environment(folder, limits.threads),
                start_new_session=True,
            )
            workers.append(Worker(stack.enter_context(process), folder, events, log))
            stack.callback(process.kill)
            if limits.cores:
                with suppress(AttributeError, psutil.Error):
                    psutil.Process(process.pid).cpu_affinity(list(limits.cores))
        _wait_for_imports(workers, deadline, most=0)
        yield workers


def _wait_for_imports(workers: Sequence[Worker], deadline: float, most: int) -> None:
    while sum(worker.is_importing() for worker in workers) > most and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _environment(folder: Path, threads: int) -> dict[str, str]:
    environment = os.environ | dict.fromkeys(_THREAD_VARIABLES, str(threads))
    environment |= {MARK_VARIABLE: str(folder), "TMPDIR": str(folder), "PYTHONHASHSEED": "0"}
    for secret in ("HBENCH_DB", "PGPASSWORD"):  # A plugin's log is stored, and may be shared.
        environment.pop(secret, None)
    # Dask's nanny sets it, and it slows the allocator, so costs would depend on who started a run.
    environment.pop("MALLOC_TRIM_THRESHOLD_", None)
    environment["PYTHONIOENCODING"] = "utf-8:backslashreplace"
    environment |= numba_environment()
    return environment
