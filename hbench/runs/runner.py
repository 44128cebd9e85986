"""One run: fit in a worker, predict in another, then score."""

from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np

from hbench.contract import Ranking
from hbench.data.problem import QUESTIONS_FILE, TASK_FILE, Problem
from hbench.metrics import RANKING_DEPTH, evaluate
from hbench.records import Cost, Outcome, Run, Watcher
from hbench.runs import provenance
from hbench.runs.answers import Answer
from hbench.runs.catalog import Offer
from hbench.runs.parameters import divided
from hbench.runs.supervisor import Ending, Event, Limits, supervise, workspace

MODEL_FOLDER = "model"
_ANSWER_FILE = "answer.npz"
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
        files = trial.problem.folder
        inputs = {"fit": files / TASK_FILE, "predict": files / QUESTIONS_FILE}
        endings = run_phases(trial, limits, watch, folder, inputs)
        run = _record(trial, limits, endings)
        if run.status != "ok":
            return Outcome(run, None)
        answer = load_answer(folder, trial.problem)
    predictions = answer.nodes[:, :RANKING_DEPTH] if isinstance(answer, Ranking) else answer
    metrics = evaluate(benchmark.taxonomy, benchmark.truth, predictions)
    return Outcome(replace(run, metrics=metrics), predictions)


def load_answer(folder: Path, problem: Problem) -> Answer:
    """What predict returned, back in the split's order."""
    with np.load(folder / _ANSWER_FILE) as saved:
        arrays = [array[np.argsort(problem.shuffle)] for array in saved.values()]
    return Ranking(*arrays) if len(arrays) == 2 else arrays[0]


def run_phases(
    trial: Trial, limits: Limits, watch: Watcher, folder: Path, inputs: dict[str, Path]
) -> dict[str, Ending]:
    """Each phase in `inputs` on its file, until one fails."""
    params, text_options = divided(trial.method.signature, trial.params)
    job = {
        "plugin": asdict(trial.method.plugin),
        "method": trial.method.name,
        "params": params,
        "text_options": text_options,
        "seed": trial.seed,
        "threads": limits.threads,
        "nodes": len(trial.problem.benchmark.taxonomy),
        "model": str(folder / MODEL_FOLDER),
        "output": str(folder / _ANSWER_FILE),
    }

    def hear(phase: str, event: Event) -> None:
        if event["event"] == "progress":
            watch(phase, event["done"], event["total"])

    endings = {}
    for phase, file in inputs.items():
        watch(phase, 0, None)
        job["input"] = str(file)
        ending = supervise(f"hbench.runs.phases:{phase}", job, folder, limits, partial(hear, phase))
        endings[phase] = ending
        if ending.status != "ok":
            break
        limits = replace(limits, seconds=limits.seconds - ending.seconds)
    return endings


def new_run(problem: Problem, **fields: Any) -> Run:
    return Run(
        uuid=str(uuid4()),
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        dataset=problem.name,
        split=problem.benchmark.split,
        classes=problem.benchmark.classes,
        fingerprint=problem.benchmark.fingerprint,
        **fields,
    )


def _record(trial: Trial, limits: Limits, endings: dict[str, Ending]) -> Run:
    last_phase, last = list(endings.items())[-1]
    costs = {
        phase: Cost(**ending.result["cost"] | {"peak_mb": ending.peak_mb})
        for phase, ending in endings.items()
        if ending.status == "ok"
    }
    error = last.error and provenance.anonymous(f"{last_phase}: {last.error}", trial.params)
    modules = (name for ending in endings.values() for name in ending.result.get("modules", ()))
    accelerators = {ending.result.get("accelerator") for ending in endings.values()}
    return new_run(
        trial.problem,
        method=trial.method.name,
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
        processor=" + ".join([provenance.processor(), *sorted(filter(None, accelerators))]),
        libraries=provenance.library_versions(modules),
        log=provenance.anonymous("".join(ending.log for ending in endings.values()), trial.params),
    )
