"""Training a model to keep."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Unpack

from hbench.api.fitting import fit, fit_and_predict
from hbench.api.planning import seed_range, trials_of
from hbench.api.resources import LimitOptions, run_limits
from hbench.api.sources import DEFAULT_DATASET, DatasetName, bare_names, find_source
from hbench.data.preparation import prepare, prepare_task
from hbench.data.problem import TASK_FILE, Problem
from hbench.data.splits import calibration_splits
from hbench.discovery.catalog import Catalog
from hbench.discovery.settings import one_setting
from hbench.metrics import Metrics, evaluate
from hbench.models.calibration import Calibration
from hbench.models.file import Manifest, is_model, write_model
from hbench.output import checked_output
from hbench.runs.provenance import anonymous_params
from hbench.views.progress import Reporter
from hbench.workers.launching import workspace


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
    quiet: bool = False,
    **options: Unpack[LimitOptions],
) -> Training:
    """Fit once to calibrate confidences on held-out documents, then again on all, and save that.

    A test split that the data set came with is never used. Raises `RunFailed` if the method fails.
    The `options` are `threads`, `timeout` and `memory`, as for `submit`.
    """
    name, reporter = os.fspath(method), Reporter(quiet)
    path = checked_output(output, "a model", is_model)
    seeds, limits = seed_range(seed, 1), run_limits(**options)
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
        [trial] = trials_of([setting], problem, seeds)
        ranking = fit_and_predict(trial, limits, reporter, "Calibrating")
        taxonomy, truth = problem.benchmark.taxonomy, problem.benchmark.truth
        vocabulary = prepare_task(loaded, everything, folder / TASK_FILE)
        fit(trial, folder / TASK_FILE, folder / "model", limits, reporter, "Training")
        manifest = Manifest(
            method=offer.name,
            params=anonymous_params(setting.params),
            plugin=asdict(offer.plugin),
            names=taxonomy.names,
            parents=taxonomy.parents.tolist(),
            vocabulary=vocabulary,
            text_columns=loaded.text_columns,
            has_texts=problem.has_texts,
            calibration=asdict(Calibration.fit(ranking, truth, taxonomy)),
        )
        write_model(path, manifest, folder / "model")
    return Training(
        path, len(everything), len(truth), evaluate(taxonomy, truth, ranking.nodes[:, 0])
    )
