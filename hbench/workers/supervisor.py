"""Holding a worker to its limits, and leaving nothing of it behind."""

import json
import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import IO, Generic

import msgspec
import psutil

from hbench.records import Status
from hbench.workers.contention import Contention, Sample
from hbench.workers.launching import Worker, idle_workers, workspace
from hbench.workers.limits import DEFAULT_MEMORY_SHARE, Limits
from hbench.workers.memory import available_mb, total_mb
from hbench.workers.process_tree import ProcessTree
from hbench.workers.protocol import Event, Job, T

OnEvent = Callable[[Event], None]

_SAMPLE_SECONDS = 0.02
_AFTER_PROVISIONAL_SECONDS = 20


@dataclass(frozen=True)
class Result(Generic[T]):
    """What a job returned, or why it did not."""

    status: Status
    error: str | None = None
    value: T | None = None
    seconds: float = 0.0
    peak_mb: float = 0.0
    waiting_share: float = 0.0
    """Of the measured time, how much went on waiting for cores that other programs held."""
    log: str = ""


def supervise(job: Job[T], limits: Limits, on_event: OnEvent = lambda event: None) -> Result[T]:
    """As `run_job`, in a worker of its own."""
    with workspace() as folder, idle_workers(1, [], folder, limits) as [worker]:
        return run_job(worker, job, limits, on_event)


def run_job(worker: Worker, job: Job[T], limits: Limits, on_event: OnEvent) -> Result[T]:
    """The worker ends with the job.

    `on_event` gets what it sends, and a "tick" at each look at it. An exception there stops it.
    """
    tree = ProcessTree(str(worker.folder), unrelated=set(psutil.pids()))
    try:
        with suppress(psutil.NoSuchProcess):
            tree.adopt(worker.process.pid)
        worker.begin(job)
        result = _watch(worker, job, tree, limits, on_event)
    finally:
        worker.stop()
        tree.kill()
    return replace(result, log=worker.log_tail())


def _watch(
    worker: Worker, job: Job[T], tree: ProcessTree, limits: Limits, on_event: OnEvent
) -> Result[T]:
    memory_mb = limits.memory_mb or DEFAULT_MEMORY_SHARE * available_mb()
    launched = time.monotonic()
    imported, measuring, done, peak_mb = None, False, None, 0.0
    earlier: list[psutil.Process] = []
    contention = Contention()
    provisional: Result[T] | None = None
    while True:
        now, exit_code = time.monotonic(), worker.process.poll()
        living = tree.living()
        # A newborn process may still share its parent's memory, which would then count twice.
        used_mb = total_mb([process for process in living if process in earlier])
        sample = Sample.of(living) if measuring else None
        earlier, sampling_seconds, was_measuring = living, time.monotonic() - now, measuring
        on_event(Event("tick"))
        for event in _new_events(worker.events):
            on_event(event)
            match event.kind:
                case "imported":
                    imported = now
                case "measuring":
                    measuring = True
                case "measured":
                    measuring, peak_mb = False, max(peak_mb, event.value)
                case "provisional" | "done":
                    done = event
                    break  # It is settled before any failure that follows is seen.
                case "failed":
                    return provisional or Result(*event.value)
        if was_measuring and measuring:
            peak_mb = max(peak_mb, used_mb)
            if sample:
                contention.add(sample)
        seconds = 0 if imported is None else now - imported

        # What is used once a value is there may be for the work that follows it.
        if (most := peak_mb if done else max(used_mb, peak_mb)) > memory_mb:
            cause = f"used {most:,.0f} MB, past the limit of {memory_mb:,.0f} MB"
            return provisional or Result("memory", cause)
        if done:
            value = msgspec.convert(done.value, job.returns)
            result = Result("ok", None, value, seconds, peak_mb, contention.waiting_share())
            if done.kind == "done":
                return replace(provisional or result, value=value)
            provisional, done = result, None
            limits = replace(
                limits, seconds=min(limits.seconds, seconds + _AFTER_PROVISIONAL_SECONDS)
            )
            continue
        if exit_code is not None:
            return provisional or Result("error", _cause_of_death(exit_code))
        if seconds > limits.seconds:
            return provisional or Result("timeout", "stopped at the time limit")
        if imported is None and now - launched > limits.import_seconds:
            return Result("timeout", f"still importing after {limits.import_seconds:g} s")
        # Sampling a large tree is slow, and must not take the cores that it measures.
        with suppress(subprocess.TimeoutExpired):
            worker.process.wait(min(max(_SAMPLE_SECONDS, 10 * sampling_seconds), 0.1))


def _new_events(events: IO[bytes]) -> Iterator[Event]:
    while (line := events.readline()).endswith(b"\n"):
        yield Event(*json.loads(line))
    events.seek(-len(line), os.SEEK_CUR)


def _cause_of_death(exit_code: int) -> str:
    if exit_code >= 0:
        return f"the plugin exited with code {exit_code}"
    return f"the process died of signal {-exit_code} ({signal.strsignal(-exit_code)})"
