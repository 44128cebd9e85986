"""Handing runs to a Dask scheduler. Scoring and storing stay here, and so do the true labels."""

import logging
import time
import warnings
from collections import Counter, deque
from collections.abc import Callable, Collection, Generator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

from hbench.discovery.libraries import installed_versions
from hbench.errors import Unfinished, UsageError, needs_extra
from hbench.records import Outcome
from hbench.runs.provenance import anonymous
from hbench.runs.runner import INPUT_FILES
from hbench.runs.trials import Trial
from hbench.scheduling import Watching, remote
from hbench.workers.limits import Limits

_CONNECT_SECONDS = 10
_POLL_SECONDS = 0.05
_NOISY_LOGS = ("distributed.client", "distributed.utils", "tornado.application")
_Files = tuple[Path, ...]


class ClusterPool:
    """Use it in a `with` block."""

    def __init__(self, address: str, limits: Limits, warn: Callable[[str], None]) -> None:
        try:
            import distributed
        except ImportError:
            raise needs_extra("--scheduler", "cluster") from None
        for name in _NOISY_LOGS:  # They print tracebacks for what is reported here in a line.
            logging.getLogger(name).setLevel(logging.CRITICAL)
        self._limits, self._warn = limits, warn
        self._workers: dict[str, int] | None = None
        """The threads of each, by its address."""
        try:
            self._client: Any = distributed.Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False, name="hbench"
            )
        except (OSError, ValueError, TypeError) as error:
            raise UsageError(
                f"No Dask scheduler answers at {anonymous(address)}: {anonymous(str(error))}. "
                "Give its address as tcp://HOST:8786."
            ) from None

    def __enter__(self) -> Self:
        # A lambda travels whole, so it runs where hbench cannot be imported.
        ask = lambda: version("hbench")  # noqa: E731
        found = set(self._client.run(ask, on_error="return").values())
        try:
            found.add(self._client.run_on_scheduler(ask))
        except ImportError as error:
            found.add(error)
        if found != {ask()}:
            self._client.close()
            raise UsageError(f"The scheduler and every worker need hbench {ask()}. Install it.")
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):
            self._client.close(timeout=_CONNECT_SECONDS)

    def installed(self, libraries: Collection[str]) -> dict[str, str]:
        """Those on which all the workers agree."""
        self._count_workers()
        self._client.wait_for_workers(1)
        first, *others = self._client.run(installed_versions, list(libraries)).values()
        return {k: v for k, v in first.items() if all(other.get(k) == v for other in others)}

    def outcomes(
        self, trials: Sequence[Trial], deadline: float, watching: Watching
    ) -> Generator[tuple[Trial, Outcome], None, None]:
        batch, file_sets = uuid4().hex, self._file_sets(trials)
        waiting = deque(trials)
        pending: dict[Any, tuple[Trial, str]] = {}
        try:
            while (waiting or pending) and time.monotonic() < deadline:
                self._count_workers()
                done = [future for future in pending if future.done()]
                busy = Counter(at for future, (_, at) in pending.items() if future not in done)
                for address in self._free_slots(busy)[: len(waiting)]:
                    trial = waiting.popleft()
                    pending[self._submit(trial, address, batch, file_sets)] = trial, address
                for future in sorted(done, key=lambda each: each.cancelled()):
                    trial, _ = pending[future]
                    yield trial, self._result(future, trial)
                    del pending[future]
                time.sleep(0 if done else _POLL_SECONDS)
        except (OSError, CancelledError):
            raise Unfinished("The connection to the scheduler was lost.") from None
        finally:
            for future in pending:
                future.release()

    def _free_slots(self, busy: Counter[str]) -> list[str]:
        """A worker's address for each run that it has room for, the emptiest first.

        Dask counts a run as one thread, and would fill the worker that has the data.
        """
        slots = [
            (taken, address)
            for address, threads in (self._workers or {}).items()
            for taken in range(busy[address], remote.slot_count(threads, self._limits))
        ]
        return [address for _, address in sorted(slots)]

    def _file_sets(self, trials: Sequence[Trial]) -> dict[_Files, Any]:
        """Each is a task, not scattered data, so the scheduler can replace a lost copy."""
        futures = {}
        for files in dict.fromkeys(files for trial in trials for files in _files(trial) if files):
            contents = {file.name: file.read_bytes() for file in files}
            with warnings.catch_warnings(action="ignore"):  # Of a large graph, which it is.
                futures[files] = self._client.submit(remote.FileSet.of, contents, pure=False)
        return futures

    def _submit(self, trial: Trial, address: str, batch: str, file_sets: dict[_Files, Any]) -> Any:
        request = remote.Request(trial.setting, trial.planned(), self._limits, batch)
        return self._client.submit(
            remote.run,
            request,
            *map(file_sets.get, _files(trial)),
            pure=False,
            workers=[address],
            allow_other_workers=True,  # If that one is lost.
        )

    def _result(self, future: Any, trial: Trial) -> Outcome:
        from distributed import KilledWorker

        try:
            return future.result()
        except KilledWorker:
            return remote.failure(trial.planned(), "each worker that took this run was lost")

    def _count_workers(self) -> None:
        if self._client.status != "running":
            raise ConnectionError
        now = self._client.nthreads()
        if self._workers and (lost := len(self._workers.keys() - now)):
            self._warn(f"Lost {lost} of the workers. Whatever they were running will be run again.")
        if not now and now != self._workers:
            self._warn("The cluster has no workers. Waiting for one.")
        self._workers = now


def _files(trial: Trial) -> tuple[_Files, _Files]:
    """Its data, and its plugin if that is a file."""
    source = trial.setting.method.plugin.file
    return tuple(trial.problem.folder / name for name in INPUT_FILES), (source,) if source else ()
