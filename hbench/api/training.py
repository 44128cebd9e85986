"""Training a model to keep."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from hbench.api.planning import run_limits, seed_range, trials_of
from hbench.api.sources import DEFAULT_DATASET, DatasetName, bare_names, find_source
from hbench.data.preparation import prepare, prepare_task
from hbench.data.problem import QUESTIONS_FILE, TASK_FILE, Problem
from hbench.data.splits import calibration_splits
from hbench.discovery.catalog import Catalog
from hbench.discovery.settings import one_setting
from hbench.errors import RunFailed
from hbench.metrics import Metrics, evaluate
from hbench.models.answers import as_ranking
from hbench.models.calibration import Calibration
from hbench.models.file import Manifest, is_model, write_model
from hbench.output import checked_output
from hbench.runs.provenance import anonymous_params
from hbench.runs.runner import MODEL_FOLDER, Assignment, load_answer, run_phases
from hbench.runs.trials import in_split_order
from hbench.views.progress import Reporter
from hbench.workers.launching import workspace
from hbench.workers.supervisor import Limits


@dataclass(frozen=True)
class Training:
    path: Path
    documents: int
    held_out: int
    metrics: Metrics
    """On the held-out documents, of the model that did not see them."""


def train(
    method: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    dataset: DatasetName = DEFAULT_DATASET,
    params: Mapping[str, Any] | None = None,
    seed: int = 0,
    threads: int | None = None,
    timeout: float | None = None,
    memory: float | None = None,
    quiet: bool = False,
) -> Training:
    """Fit once to calibrate confidences on held-out documents, then again on all, and save that.

    A test split that the data set came with is never used. Raises `RunFailed` if the method fails.
    """
    name, reporter = os.fspath(method), Reporter(quiet)
    path = checked_output(output, "a model", is_model)
    seeds, limits = seed_range(seed, 1), run_limits(threads, timeout, memory)
    with reporter.working("Loading plugins and data"):
        catalog = Catalog([name, *bare_names([dataset])], limits.import_seconds)
        offer = catalog.method(name)
        setting = one_setting(offer, params)
        source = find_source(dataset, catalog)
        loaded = source.load()
        splits, everything = calibration_splits(loaded)
    reporter.note(source.name, loaded.note)

    with workspace() as folder:
        prepare(source.name, replace(loaded, splits=splits), "validation", None, folder)
        problem = Problem.open(source.name, folder)
        trial = trials_of([setting], problem, seeds)[0].assignment
        with workspace() as scratch:
            inputs = {"fit": folder / TASK_FILE, "predict": folder / QUESTIONS_FILE}
            _run(trial, limits, scratch, inputs, reporter, "Calibrating")
            answer = in_split_order(load_answer(scratch), problem)
        taxonomy, truth = problem.benchmark.taxonomy, problem.benchmark.truth
        ranking = as_ranking(answer)
        vocabulary = prepare_task(loaded, everything, folder / TASK_FILE)
        _run(trial, limits, folder, {"fit": folder / TASK_FILE}, reporter, "Training")
        manifest = Manifest(
            method=offer.name,
            params=anonymous_params(trial.params),
            plugin=asdict(offer.plugin),
            names=taxonomy.names,
            parents=taxonomy.parents.tolist(),
            vocabulary=vocabulary,
            text_columns=loaded.text_columns,
            has_texts=problem.has_texts,
            calibration=asdict(Calibration.fit(ranking, truth, taxonomy)),
        )
        write_model(path, manifest, folder / MODEL_FOLDER)
    return Training(
        path, len(everything), len(truth), evaluate(taxonomy, truth, ranking.nodes[:, 0])
    )


def _run(
    trial: Assignment,
    limits: Limits,
    folder: Path,
    inputs: dict[str, Path],
    reporter: Reporter,
    title: str,
) -> None:
    with reporter.working(title) as watch:
        phase, ending = run_phases(trial, limits, watch, folder, inputs).popitem()
    if ending.status != "ok":
        reporter.log(ending.log)
        raise RunFailed(f"{trial.method.name} failed in {phase}: {ending.error}")
