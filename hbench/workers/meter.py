"""Measuring a phase from inside its worker."""

import builtins
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from typing import Any, Literal

import psutil

from hbench.records import Cost
from hbench.workers.contention import queued_seconds
from hbench.workers.memory import HighWater, resident_mb
from hbench.workers.protocol import Channel

Account = Literal["work", "import", "compile", "io", "own import", "own io"]
"""What time is charged to. "Own" is the plugin's code, as against a library's or hbench's."""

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


def report_progress(done: int, total: int) -> None:
    """A task's `progress`. Unlike a meter's own, it pickles."""
    if meter := running():
        meter.progress(done, total)


def off_the_clock(account: Account) -> AbstractContextManager[None]:
    return meter.charging(account) if (meter := running()) else nullcontext()


class Meter:
    """Charges the main thread's time to one account at a time.

    Imports and numba's compiler get accounts of their own even in the middle of `fit`.
    """

    def __init__(self, channel: Channel, is_own: Callable[[str], bool]) -> None:
        """`is_own` says whether a top-level module is the plugin's code."""
        self._is_own = is_own
        self._channel, self._last_progress = channel, 0.0
        self._seconds: defaultdict[str, float] = defaultdict(float)
        self._cpu_seconds: defaultdict[str, float] = defaultdict(float)
        self._own_queued_seconds = 0.0
        self._accounts: list[Account] = ["io"]
        self._since = _clocks()
        self._peak_mb = self._before_mb = self._kept_mb = 0.0
        self._charged: list[Expense] = []
        self._listens_to_numba = False
        self._import = builtins.__import__
        builtins.__import__ = self._timed_import

    @contextmanager
    def charging(self, account: Account) -> Iterator[None]:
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
        with self.watching_memory():
            self._before_mb = self._high_water.before_mb
            _running.append(self)
            with self.charging("work"):
                yield
            _running.pop()
        self._cpu_seconds["work"] += _children_cpu_seconds() - children_before

    @contextmanager
    def watching_memory(self) -> Iterator[None]:
        """The peak in this span counts, whether or not its time does."""
        self._high_water = HighWater()
        self._channel.send("measuring")
        yield
        self._peak_mb = max(self._peak_mb, self._high_water.peak_mb())
        self._channel.send("measured", self._peak_mb)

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

    def add(self, account: Account, seconds: float) -> None:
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
        own = self._seconds["own import"] + self._seconds["own io"]
        cost = Cost(
            seconds=self._seconds["work"],
            cpu_seconds=self._cpu_seconds["work"],
            peak_mb=self._peak_mb,
            before_mb=self._before_mb,
            import_seconds=self._seconds["import"] + self._seconds["own import"],
            compile_seconds=self._seconds["compile"],
            io_seconds=self._seconds["io"] + self._seconds["own io"],
            own_off_clock_seconds=max(0.0, own - self._own_queued_seconds),
        )
        accelerators = [_accelerator(), *(each.accelerator for each in self._charged)]
        modules = set(_modules()).union(*(each.modules for each in self._charged))
        return Measurement(cost, next(filter(None, accelerators), None), sorted(modules))

    def _enter(self, account: Account) -> None:
        if threading.current_thread() is threading.main_thread():
            self._settle()
            self._accounts.append(account)

    def _leave(self) -> None:
        if threading.current_thread() is threading.main_thread():
            self._settle()
            self._accounts.pop()

    def _settle(self) -> None:
        now = _clocks()
        self._seconds[self._accounts[-1]] += now[0] - self._since[0]
        self._cpu_seconds[self._accounts[-1]] += now[1] - self._since[1]
        if self._accounts[-1] in ("own import", "own io"):
            self._own_queued_seconds += now[2] - self._since[2]
        self._since = now

    def _timed_import(self, name: str, *where: Any, **options: Any) -> Any:
        nested = self._accounts[-1] in ("import", "compile")
        names = (where[2] if len(where) > 2 else options.get("fromlist")) or ()
        module = sys.modules.get(name)
        if nested or (module and all(item in vars(module) for item in names)):
            return self._import(name, *where, **options)
        relative = where[3] if len(where) > 3 else options.get("level")
        caller = (where[0] if where else options.get("globals")) or {}
        package = (caller.get("__package__") or "") if relative else name
        with self.charging("import"):
            own = self._is_own(package.partition(".")[0])
            with self.charging("own import") if own else nullcontext():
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


def _clocks() -> tuple[float, float, float]:
    return time.perf_counter(), time.process_time(), queued_seconds()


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
