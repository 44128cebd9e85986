"""Runs side by side on this machine, each on cores of its own."""

import time
from collections.abc import Callable, Collection, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from queue import SimpleQueue

from hbench.discovery.libraries import installed_versions
from hbench.records import Outcome
from hbench.runs.runner import Runner, Stopped
from hbench.runs.trials import Trial
from hbench.scheduling import Watching
from hbench.workers.limits import DEFAULT_MEMORY_SHARE, Limits
from hbench.workers.machine import core_ids, usable_cores
from hbench.workers.memory import available_mb


class LocalPool:
    def __init__(
        self, limits: Limits, jobs: int, threads: int | None, warn: Callable[[str], None]
    ) -> None:
        cores, usable = core_ids(), usable_cores()
        threads = threads or max(1, usable // jobs)
        if jobs > (most := max(1, usable // threads)):
            warn(
                f"Running {most} at a time, not {jobs}: runs that shared the {usable} cores "
                "would distort each other's costs."
            )
            jobs = most
        self._slots = [replace(limits, threads=threads)]
        if jobs > 1:
            memory = limits.memory_mb or DEFAULT_MEMORY_SHARE * available_mb() / jobs
            # Under a quota, other containers use these cores too, so each job gets a wide choice.
            width = threads if usable == len(cores) else len(cores) // jobs
            shares = (tuple(cores[job * width :][:width]) for job in range(jobs))
            self._slots = [replace(self._slots[0], memory_mb=memory, cores=c) for c in shares]

    def installed(self, libraries: Collection[str]) -> dict[str, str]:
        return installed_versions(libraries)

    def outcomes(
        self, trials: Sequence[Trial], deadline: float, watching: Watching
    ) -> Generator[tuple[Trial, Outcome], None, None]:
        free: SimpleQueue[Limits] = SimpleQueue()
        for slot in self._slots:
            free.put(slot)
        faults: list[OSError] = []

        def stop() -> bool:
            return time.monotonic() > deadline

        def run(trial: Trial) -> Outcome | None:
            if stop() or faults:
                return None
            limits = free.get()
            try:
                with watching(trial) as watch:
                    runner = Runner(trial.setting, trial.seed, limits, watch, stop)
                    return runner.outcome(trial.planned(), trial.problem.folder)
            except Stopped:
                pass
            except OSError as fault:  # The runs under way may still finish, and be kept.
                faults.append(fault)
            finally:
                free.put(limits)
            return None

        with ThreadPoolExecutor(len(self._slots)) as threads:
            try:
                pending = {threads.submit(run, trial): trial for trial in trials}
                for future in as_completed(pending):
                    trial = pending.pop(future)
                    if made := future.result():
                        yield trial, made
            finally:
                deadline = 0
        if faults:
            raise faults[0]
