"""Measuring a phase from inside its worker."""

import builtins
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from typing import Any

import psutil

from hbench.records import Cost
from hbench.workers.memory import HighWater, resident_mb
from hbench.workers.protocol import Channel

_PROGRESS_INTERVAL = 0.05
_running: list["Meter"] = []


@dataclass(frozen=True)
class Expense:
    """What a piece of work cost, so that a run which reuses its result can be charged the same."""

    seconds: float
    cpu_seconds: float
    extra_mb: float
    """The peak, above what the process held before."""
    accelerator: str | None
    modules: list[str]


@dataclass(frozen=True)
class Measurement:
    """A phase's cost, and what it ran on."""

    cost: Cost
    accelerator: str | None
    modules: list[str]


def running() -> "Meter | None":
    """The meter of the phase that this process is in, if any."""
    return _running[-1] if _running else None


def off_the_clock(account: str) -> AbstractContextManager[None]:
    return meter.charging(account) if (meter := running()) else nullcontext()


class Meter:
    """Charges the main thread's time to one account at a time.

    Imports and numba's compiler get accounts of their own even in the middle of `fit`.
    """

    def __init__(self, channel: Channel) -> None:
        self._channel, self._last_progress = channel, 0.0
        self._seconds: defaultdict[str, float] = defaultdict(float)
        self._cpu_seconds: defaultdict[str, float] = defaultdict(float)
        self._accounts = ["io"]
        self._since = time.perf_counter(), time.process_time()
        self._peak_mb = self._before_mb = self._kept_mb = 0.0
        self._charged: list[Expense] = []
        self._listens_to_numba = False
        self._import = builtins.__import__
        builtins.__import__ = self._timed_import

    @contextmanager
    def charging(self, account: str) -> Iterator[None]:
        self._enter(account)
        try:
            yield
        finally:
            self._leave()

    @contextmanager
    def measuring(self) -> Iterator[None]:
        """The part of the phase that counts."""
        self._listen_to_numba()
        children_before = _children_cpu_seconds()
        self._high_water = HighWater()
        self._before_mb = self._high_water.before_mb
        self._channel.send("measuring")
        _running.append(self)
        with self.charging("work"):
            yield
        _running.pop()
        self._peak_mb = max(self._peak_mb, self._high_water.peak_mb())
        self._channel.send("measured", self._peak_mb)
        self._cpu_seconds["work"] += _children_cpu_seconds() - children_before

    @contextmanager
    def recording(self) -> Iterator[Callable[[], Expense]]:
        """Yields a function that gives the expense since its last call."""
        self._peak_mb = max(self._peak_mb, self._high_water.peak_mb())
        self._high_water = HighWater()
        # Libraries and weights that an earlier recording loaded serve this one too.
        floor_mb = self._high_water.before_mb - self._kept_mb
        self._settle()
        mark = self._seconds["work"], self._cpu_seconds["work"]

        def spent() -> Expense:
            nonlocal mark
            self._settle()
            (seconds, cpu), mark = mark, (self._seconds["work"], self._cpu_seconds["work"])
            extra_mb = self._high_water.peak_mb() - floor_mb
            return Expense(mark[0] - seconds, mark[1] - cpu, extra_mb, _accelerator(), _modules())

        yield spent
        self._kept_mb = max(0, resident_mb() - floor_mb)

    def add(self, account: str, seconds: float) -> None:
        """Time that was spent before this meter started."""
        self._seconds[account] += seconds

    def charge(self, expense: Expense, share: float = 1.0) -> None:
        """For work whose result came from a cache."""
        self._seconds["work"] += share * expense.seconds
        self._cpu_seconds["work"] += share * expense.cpu_seconds
        self._peak_mb = max(self._peak_mb, resident_mb() - self._kept_mb + expense.extra_mb)
        self._charged.append(expense)

    def progress(self, done: int, total: int) -> None:
        if time.monotonic() - self._last_progress > _PROGRESS_INTERVAL:
            self._last_progress = time.monotonic()
            self._channel.send("progress", (float(done), float(total)))

    def measurement(self) -> Measurement:
        self._settle()
        cost = Cost(
            seconds=self._seconds["work"],
            cpu_seconds=self._cpu_seconds["work"],
            peak_mb=self._peak_mb,
            before_mb=self._before_mb,
            import_seconds=self._seconds["import"],
            compile_seconds=self._seconds["compile"],
            io_seconds=self._seconds["io"],
        )
        accelerators = [_accelerator(), *(each.accelerator for each in self._charged)]
        modules = set(_modules()).union(*(each.modules for each in self._charged))
        return Measurement(cost, next(filter(None, accelerators), None), sorted(modules))

    def _enter(self, account: str) -> None:
        if threading.current_thread() is threading.main_thread():
            self._settle()
            self._accounts.append(account)

    def _leave(self) -> None:
        if threading.current_thread() is threading.main_thread():
            self._settle()
            self._accounts.pop()

    def _settle(self) -> None:
        now = time.perf_counter(), time.process_time()
        self._seconds[self._accounts[-1]] += now[0] - self._since[0]
        self._cpu_seconds[self._accounts[-1]] += now[1] - self._since[1]
        self._since = now

    def _timed_import(self, name: str, *where: Any, **options: Any) -> Any:
        nested = self._accounts[-1] in ("import", "compile")
        names = (where[2] if len(where) > 2 else options.get("fromlist")) or ()
        module = sys.modules.get(name)
        if nested or (module and all(item in vars(module) for item in names)):
            return self._import(name, *where, **options)
        with self.charging("import"):
            module = self._import(name, *where, **options)
        self._listen_to_numba()
        return module

    def _listen_to_numba(self) -> None:
        events: Any = sys.modules.get("numba.core.event")
        if self._listens_to_numba or not hasattr(events, "register"):
            return
        self._listens_to_numba = True
        methods = {
            "on_start": lambda *_: self._enter("compile"),
            "on_end": lambda *_: self._leave(),
        }
        events.register("numba:compiler_lock", type("Pause", (events.Listener,), methods)())


def _modules() -> list[str]:
    return [name for name in list(sys.modules) if "." not in name]


def _accelerator() -> str | None:
    """The GPU that PyTorch has put anything on."""
    torch: Any = sys.modules.get("torch")
    with suppress(AttributeError):
        if torch.cuda.is_initialized() and torch.cuda.max_memory_allocated():
            return str(torch.cuda.get_device_name())
        if torch.backends.mps.is_available() and torch.mps.current_allocated_memory():
            return "Apple GPU"
    return None


def _children_cpu_seconds() -> float:
    """Of finished children and of living ones, such as a pool's."""
    worker = psutil.Process()
    total = sum(worker.cpu_times()[2:4])
    for process in worker.children(recursive=True):
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total
