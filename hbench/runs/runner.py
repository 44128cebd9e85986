"""One run on this machine: fit in a worker, and predict in another. It never sees the truth."""

import errno
import os
import shutil
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hbench.contract import Ranking
from hbench.data.problem import QUESTIONS_FILE, TASK_FILE
from hbench.discovery.catalog import Offer
from hbench.discovery.libraries import library_versions
from hbench.discovery.parameters import divided
from hbench.models.answers import Answer
from hbench.records import Cost, Watcher
from hbench.runs import provenance
from hbench.workers.launching import idle_workers, workspace
from hbench.workers.machine import processor
from hbench.workers.supervisor import Ending, Event, Limits, assign

MODEL_FOLDER = "model"
INPUTS = {"fit": TASK_FILE, "predict": QUESTIONS_FILE}
_PHASES = "hbench.runs.phases"
_ANSWER_FILE = "answer.npz"
_ERROR_CHARACTERS = 1000
_FULL_DISK_BYTES = 2**16


@dataclass(frozen=True)
class Assignment:
    method: Offer
    params: dict[str, Any]
    seed: int
    nodes: int


class Attempt(NamedTuple):
    fields: dict[str, Any]
    """Those of a `Run` that do not depend on the data."""
    answer: Answer | None


class Stopped(Exception):
    """The run was called off."""


def attempt(
    assignment: Assignment, data: Path, limits: Limits, watch: Watcher, stop: Callable[[], bool]
) -> Attempt:
    """On the `INPUTS` in the folder `data`. A plugin's failure is a result, not an exception."""
    with workspace() as folder:
        inputs = {phase: data / name for phase, name in INPUTS.items()}
        fields = record(
            assignment, limits, run_phases(assignment, limits, watch, folder, inputs, stop)
        )
        if fields["status"] == "ok":
            return Attempt(fields, load_answer(folder))
        if shutil.disk_usage(folder).free < _FULL_DISK_BYTES:  # That is no fault of the plugin's.
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(folder.parent))
    return Attempt(fields, None)


def load_answer(folder: Path) -> Answer:
    with np.load(folder / _ANSWER_FILE) as saved:
        arrays = list(saved.values())
    return Ranking(*arrays) if len(arrays) == 2 else arrays[0]


def run_phases(
    assignment: Assignment,
    limits: Limits,
    watch: Watcher,
    folder: Path,
    inputs: dict[str, Path],
    stop: Callable[[], bool] = lambda: False,
) -> dict[str, Ending]:
    """Each phase in `inputs` on its file, until one fails."""
    method = assignment.method
    params, text_options = divided(method.signature, assignment.params)
    job = {
        "plugin": asdict(method.plugin),
        "method": method.name,
        "params": params,
        "text_options": text_options,
        "seed": assignment.seed,
        "threads": limits.threads,
        "nodes": assignment.nodes,
        "model": str(folder / MODEL_FOLDER),
        "output": str(folder / _ANSWER_FILE),
    }

    def hear(phase: str, event: Event) -> None:
        if event["event"] == "progress":
            watch(phase, event["done"], event["total"])
        if stop():
            raise Stopped

    endings = {}
    # Another's plugin is not imported twice at once: that may take a lock, or a whole GPU.
    modules = [_PHASES, method.plugin.target] if method.plugin.bundled else [_PHASES]
    with idle_workers(
        len(inputs), modules, folder, limits.threads, limits.cores, limits.import_seconds
    ) as workers:
        for worker, (phase, file) in zip(workers, inputs.items(), strict=True):
            watch(phase, 0, None)
            job["input"] = str(file)
            ending = assign(worker, f"{_PHASES}:{phase}", job, limits, partial(hear, phase))
            endings[phase] = ending
            if ending.status != "ok":
                break
            limits = replace(limits, seconds=limits.seconds - ending.seconds)
    return endings


def record(assignment: Assignment, limits: Limits, endings: dict[str, Ending]) -> dict[str, Any]:
    method, params = assignment.method, assignment.params
    last_phase, last = list(endings.items())[-1]
    costs = {
        phase: Cost(**ending.result["cost"] | {"peak_mb": ending.peak_mb})
        for phase, ending in endings.items()
        if ending.status == "ok"
    }
    error = last.error and provenance.anonymous(f"{last_phase}: {last.error}", params)
    results = [ending.result for ending in endings.values()]
    accelerators = sorted(set(filter(None, (result.get("accelerator") for result in results))))
    modules = (name for result in results for name in result.get("modules", ()))
    return {
        "method": method.name,
        "params": provenance.anonymous_params(params),
        "seed": assignment.seed,
        "status": last.status,
        "error": error and error[:_ERROR_CHARACTERS],
        **costs,
        "model_bytes": results[0].get("model_bytes"),
        "models": results[0].get("models"),
        "package": method.plugin.package,
        "version": method.plugin.version,
        "source_hash": method.source_hash,
        "threads": limits.threads,
        "processor": " + ".join([processor(), *accelerators]),
        "libraries": library_versions(modules),
        "log": provenance.anonymous("".join(ending.log for ending in endings.values()), params),
    }
