"""Holding a worker to its limits, and leaving nothing of it behind."""

import json
import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from math import inf
from pathlib import Path
from typing import IO, Any

import psutil

from hbench.records import Status
from hbench.workers.launching import Worker, idle_workers
from hbench.workers.memory import available_mb, total_mb
from hbench.workers.process_tree import ProcessTree

Event = dict[str, Any]

DEFAULT_MEMORY_SHARE = 0.9
_SAMPLE_SECONDS = 0.02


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


def supervise(
    function: str,
    job: Event,
    folder: Path,
    limits: Limits,
    hear: Callable[[Event], None] = lambda event: None,
) -> Ending:
    """As `assign`, in a worker of its own."""
    with idle_workers(1, [], folder, limits.threads, limits.cores, limits.import_seconds) as [
        worker
    ]:
        return assign(worker, function, job, limits, hear)


def assign(
    worker: Worker, function: str, job: Event, limits: Limits, hear: Callable[[Event], None]
) -> Ending:
    """Call `function(job, tell)` in the worker, which then ends. What it tells is passed to `hear`.

    So is a "tick" at each look at it, and an exception from `hear` stops the worker.
    """
    tree = ProcessTree(str(worker.folder), unrelated=set(psutil.pids()))
    try:
        with suppress(psutil.NoSuchProcess):
            tree.adopt(worker.process.pid)
        worker.begin(job | {"function": function})
        ending = _watch(worker.process, tree, worker.events, limits, hear)
    finally:
        worker.stop()
        tree.kill()
    ending.log = worker.log_tail()
    return ending


def _watch(
    worker: subprocess.Popen[bytes],
    tree: ProcessTree,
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
        living = tree.living()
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
        # Sampling a large tree is slow, and must not take the cores that it measures.
        with suppress(subprocess.TimeoutExpired):
            worker.wait(min(max(_SAMPLE_SECONDS, 10 * sampling_seconds), 0.1))


def _new_events(events: IO[bytes]) -> Iterator[Event]:
    while (line := events.readline()).endswith(b"\n"):
        yield json.loads(line)
    events.seek(-len(line), os.SEEK_CUR)


def _cause_of_death(exit_code: int) -> str:
    if exit_code >= 0:
        return f"the plugin exited with code {exit_code}"
    return f"the process died of signal {-exit_code} ({signal.strsignal(-exit_code)})"
