"""Fit and predict, as a worker carries them out."""

import gc
import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from hbench.contract import Ranking
from hbench.data.problem import load_questions, load_task
from hbench.discovery.plugins import Plugin
from hbench.models.answers import checked_answer
from hbench.models.fitted import Fitted
from hbench.workers.meter import Meter

Job = dict[str, Any]
Tell = Callable[..., None]


def fit(job: Job, tell: Tell) -> dict[str, Any]:
    meter = Meter(tell)
    constructor = _prepare(job, meter, tell)
    settings = {"seed": job["seed"], "threads": job["threads"], "progress": meter.progress}
    task = load_task(Path(job["input"]), **settings)
    with meter.measuring():
        fitted = Fitted.fit(constructor(**job["params"]), job["text_options"], task)
    size = fitted.save(Plugin(**job["plugin"]), constructor, Path(job["model"]))
    models = int(getattr(fitted.classifier, "n_models", 1))
    return meter.report() | {"model_bytes": size, "models": models}


def predict(job: Job, tell: Tell) -> dict[str, Any]:
    meter = Meter(tell)
    fitted = Fitted.load(Plugin(**job["plugin"]), _prepare(job, meter, tell), Path(job["model"]))
    documents = load_questions(Path(job["input"]))
    count = len(documents)
    with meter.measuring():
        answer = fitted.predict(documents)
    answer = checked_answer(answer, count, job["nodes"])
    np.savez(job["output"], *(answer if isinstance(answer, Ranking) else [answer]))
    return meter.report()


def _prepare(job: Job, meter: Meter, tell: Tell) -> Any:
    plugin = Plugin(**job["plugin"])
    meter.add("import", job["import_seconds"].get(plugin.target, 0))
    with meter.charging("import"):
        constructor = plugin.registry("classifiers")[job["method"]]
    # For plugins that draw from the global generators.
    random.seed(job["seed"])
    np.random.seed(job["seed"])  # noqa: NPY002
    # Otherwise a collection that walks every imported object may land in the measured time.
    gc.freeze()
    tell("imported")
    return constructor
