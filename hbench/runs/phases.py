"""Fit and predict, as a worker carries them out."""

import gc
import random
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from hbench.contract import Ranking
from hbench.data.problem import load_questions, load_task
from hbench.runs.answers import checked_answer
from hbench.runs.meter import Meter
from hbench.runs.models import Fitted
from hbench.runs.plugins import Plugin

Job = dict[str, Any]
Tell = Callable[..., None]

_PROGRESS_INTERVAL = 0.05


def fit(job: Job, tell: Tell) -> dict[str, Any]:
    meter = Meter()
    constructor = _prepare(job, meter, tell)
    settings = {"seed": job["seed"], "threads": job["threads"], "progress": _throttled(tell)}
    task = load_task(Path(job["input"]), **settings)
    with meter.measuring(tell):
        fitted = Fitted.fit(constructor(**job["params"]), job["text_options"], task)
    size = fitted.save(Plugin(**job["plugin"]), constructor, Path(job["model"]))
    models = int(getattr(fitted.classifier, "n_models", 1))
    return _report(meter) | {"model_bytes": size, "models": models}


def predict(job: Job, tell: Tell) -> dict[str, Any]:
    meter = Meter()
    fitted = Fitted.load(Plugin(**job["plugin"]), _prepare(job, meter, tell), Path(job["model"]))
    documents = load_questions(Path(job["input"]))
    count = len(documents)
    with meter.measuring(tell):
        answer = fitted.predict(documents)
    answer = checked_answer(answer, count, job["nodes"])
    np.savez(job["output"], *(answer if isinstance(answer, Ranking) else [answer]))
    return _report(meter)


def _prepare(job: Job, meter: Meter, tell: Tell) -> Any:
    with meter.charging("import"):
        constructor = Plugin(**job["plugin"]).registry("classifiers")[job["method"]]
    # For plugins that draw from the global generators.
    random.seed(job["seed"])
    np.random.seed(job["seed"])  # noqa: NPY002
    # Otherwise a collection that walks every imported object may land in the measured time.
    gc.freeze()
    tell("imported")
    return constructor


def _report(meter: Meter) -> dict[str, Any]:
    return {
        "cost": meter.cost(),
        "modules": [name for name in list(sys.modules) if "." not in name],
    }


def _throttled(tell: Tell) -> Callable[[int, int], None]:
    latest = 0.0

    def progress(done: int, total: int) -> None:
        nonlocal latest
        if time.monotonic() - latest > _PROGRESS_INTERVAL:
            latest = time.monotonic()
            tell("progress", done=float(done), total=float(total))

    return progress
