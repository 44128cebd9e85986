"""Measuring a phase from inside its worker."""

import builtins
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psutil

from hbench.runs.memory import HighWater


class Meter:
    """Charges the main thread's time to one account at a time.

    Imports and numba's compiler get accounts of their own even in the middle of `fit`.
    """

    def __init__(self) -> None:
        self._seconds: defaultdict[str, float] = defaultdict(float)
        self._cpu_seconds: defaultdict[str, float] = defaultdict(float)
        self._accounts = ["io"]
        self._since = time.perf_counter(), time.process_time()
        self._memory: dict[str, float] = {}
        self._hears_numba = False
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
    def measuring(self, tell: Callable[..., None]) -> Iterator[None]:
        """The part of the phase that counts."""
        self._listen_to_numba()
        children_before = _children_cpu_seconds()
        high_water = HighWater()
        tell("measuring")
        with self.charging("work"):
            yield
        tell("measured")
        self._memory = {"peak_mb": high_water.peak_mb(), "before_mb": high_water.before_mb}
        self._cpu_seconds["work"] += _children_cpu_seconds() - children_before

    def cost(self) -> dict[str, float]:
        """The fields of a `Cost`."""
        self._settle()
        apart = {f"{name}_seconds": self._seconds[name] for name in ("import", "compile", "io")}
        work = {"seconds": self._seconds["work"], "cpu_seconds": self._cpu_seconds["work"]}
        return {**work, **self._memory, **apart}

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
        if self._hears_numba or not hasattr(events, "register"):
            return
        self._hears_numba = True
        methods = {
            "on_start": lambda *_: self._enter("compile"),
            "on_end": lambda *_: self._leave(),
        }
        events.register("numba:compiler_lock", type("Pause", (events.Listener,), methods)())


def _children_cpu_seconds() -> float:
    """Of finished children and of living ones, such as a pool's."""
    worker = psutil.Process()
    total = sum(worker.cpu_times()[2:4])
    for process in worker.children(recursive=True):
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total
