"""Fit and predict, as a worker carries them out."""

import gc
from dataclasses import replace
from functools import partial
from typing import Any

from hbench.data.archive import save_parts
from hbench.data.problem import load_questions, load_task
from hbench.discovery.source_hash import is_own_code, source_hash
from hbench.models.fitted import Fitted
from hbench.runs.jobs import FitJob, FitReport, PredictJob, PredictReport
from hbench.runs.latency import discard_output, latency_ms
from hbench.runs.validation import ValidationLoader
from hbench.workers.meter import Account, Meter, report_progress
from hbench.workers.protocol import Channel
from hbench.workers.seeding import seed_everything


def fit(job: FitJob, channel: Channel) -> FitReport:
    meter, constructor = _prepare(job, channel)
    code = source_hash(job.plugin.module()) if job.plugin.file else None
    task = load_task(
        job.task_file,
        seed=job.seed,
        threads=job.threads,
        progress=report_progress,
        load_validation=ValidationLoader(job.task_file, job.validation_receipt),
    )
    with meter.measuring():
        build = partial(constructor, **job.params)
        fitted = Fitted.fit(build, job.text_options, task, job.thresholds)
    with meter.charging(_model_io(job)):
        size = fitted.save(constructor, job.model_folder)
    models = int(getattr(fitted.classifier, "n_models", 1))
    return FitReport(meter.measurement(), size, models, code)


def predict(job: PredictJob, channel: Channel) -> PredictReport:
    meter, constructor = _prepare(job, channel)
    with meter.watching_memory(), meter.charging(_model_io(job)):
        fitted = Fitted.load(constructor, job.model_folder)
    documents = load_questions(job.questions_file)
    with meter.measuring():
        answer = fitted.answer(documents)
        chosen = fitted.chosen(answer)
    save_parts(
        job.answers_file,
        **answer.ranking._asdict(),
        sizes=answer.sizes,
        ranked=answer.ranked,
        chosen=chosen,
    )
    measured = meter.measurement()
    if job.measures_latency:
        channel.send("provisional", PredictReport(measured))
        discard_output()
        cost = replace(measured.cost, latency_ms=latency_ms(fitted, documents))
        measured = replace(measured, cost=cost)
    return PredictReport(measured)


def _prepare(job: FitJob | PredictJob, channel: Channel) -> tuple[Meter, Any]:
    meter = Meter(channel, partial(is_own_code, own_package=job.plugin.top_module))
    meter.add("import", channel.preloaded.get(job.plugin.target, 0))
    with meter.charging("import" if job.plugin.bundled else "own import"):
        constructor = job.plugin.registry("classifiers")[job.method]
    seed_everything(job.seed)
    # Otherwise a collection that walks every imported object may land in the measured time.
    gc.freeze()
    channel.send("imported")
    return meter, constructor


def _model_io(job: FitJob | PredictJob) -> Account:
    return "io" if job.plugin.bundled else "own io"
