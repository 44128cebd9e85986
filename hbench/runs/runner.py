"""One run: fit in a worker, predict in another, then score."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np

from hbench.data.problem import QUESTIONS_FILE, TASK_FILE, Problem
from hbench.metrics import evaluate
from hbench.records import Cost, Outcome, Run
from hbench.runs import provenance
from hbench.runs.catalog import Offer
from hbench.runs.supervisor import Ending, Event, Limits, supervise, workspace

Watcher = Callable[[str, float, float | None], None]
"""Hears the phase's name, how much of it is done, and the total if that is known."""

_ERROR_CHARACTERS = 1000


@dataclass(frozen=True)
class Trial:
    """A run that is yet to be made."""

    method: Offer
    params: dict[str, Any]
    problem: Problem
    seed: int


def run_trial(trial: Trial, limits: Limits, watch: Watcher) -> Outcome:
    """A plugin's failure is a result like any other, not an exception."""
    benchmark = trial.problem.benchmark
    with workspace() as folder:
        endings = _run_phases(trial, limits, watch, folder)
        run = _record(trial, limits, endings)
        if run.status != "ok":
            return Outcome(run, None)
        predictions = np.load(folder / "answer.npy")[np.argsort(trial.problem.shuffle)]
    metrics = evaluate(benchmark.taxonomy, benchmark.truth, predictions)
    return Outcome(replace(run, metrics=metrics), predictions)


def _run_phases(trial: Trial, limits: Limits, watch: Watcher, folder: Path) -> dict[str, Ending]:
    job = {
        "plugin": asdict(trial.method.plugin),
        "method": trial.method.name,
        "params": trial.params,
        "seed": trial.seed,
        "threads": limits.threads,
        "nodes": len(trial.problem.benchmark.taxonomy),
        "model": str(folder / "model"),
        "output": str(folder / "answer.npy"),
    }

    def hear(phase: str, event: Event) -> None:
        if event["event"] == "progress":
            watch(phase, event["done"], event["total"])

    endings = {}
    for phase, file in (("fit", TASK_FILE), ("predict", QUESTIONS_FILE)):
        watch(phase, 0, None)
        job["input"] = str(trial.problem.folder / file)
        ending = supervise(f"hbench.runs.phases:{phase}", job, folder, limits, partial(hear, phase))
        endings[phase] = ending
        if ending.status != "ok":
            break
        limits = replace(limits, seconds=limits.seconds - ending.seconds)
    return endings


def _record(trial: Trial, limits: Limits, endings: dict[str, Ending]) -> Run:
    last_phase, last = list(endings.items())[-1]
    costs = {
        phase: Cost(**ending.result["cost"] | {"peak_mb": ending.peak_mb})
        for phase, ending in endings.items()
        if ending.status == "ok"
    }
    error = last.error and provenance.anonymous(f"{last_phase}: {last.error}", trial.params)
    modules = (name for ending in endings.values() for name in ending.result.get("modules", ()))
    return Run(
        uuid=str(uuid4()),
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        method=trial.method.name,
        dataset=trial.problem.name,
        split=trial.problem.benchmark.split,
        classes=trial.problem.benchmark.classes,
        fingerprint=trial.problem.benchmark.fingerprint,
        params=provenance.anonymous_params(trial.params),
        seed=trial.seed,
        status=last.status,
        error=error and error[:_ERROR_CHARACTERS],
        fit=costs.get("fit"),
        predict=costs.get("predict"),
        model_bytes=endings["fit"].result.get("model_bytes"),
        models=endings["fit"].result.get("models"),
        package=trial.method.plugin.package,
        version=trial.method.plugin.version,
        source_hash=trial.method.source_hash,
        threads=limits.threads,
        processor=provenance.processor(),
        libraries=provenance.library_versions(modules),
        log=provenance.anonymous("".join(ending.log for ending in endings.values()), trial.params),
    )
