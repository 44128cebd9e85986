"""Training a model to keep."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from hbench.api.fitting import fit, fit_and_predict
from hbench.api.planning import seed_range, trials_of
from hbench.api.resources import LimitOptions, run_limits
from hbench.api.sources import DEFAULT_DATASET, DatasetName, as_table, bare_names, find_source
from hbench.contract import Documents, Split
from hbench.data.folds import all_but_test, calibration_folds
from hbench.data.preparation import prepare, prepare_task
from hbench.data.problem import TASK_FILE, Problem, load_task
from hbench.discovery.catalog import Catalog
from hbench.discovery.settings import one_setting
from hbench.metrics import Metrics, evaluate
from hbench.models.calibrating import HeldOut, calibrate, made_up_texts
from hbench.models.file import Manifest, is_model, write_model
from hbench.output import checked_output
from hbench.runs.provenance import anonymous_params
from hbench.text.counts import count_terms
from hbench.views.progress import Reporter
from hbench.workers.launching import workspace


@dataclass(frozen=True)
class Training:
    path: Path
    documents: int
    held_out: int
    metrics: Metrics
    """On the held-out documents, of fits that did not see them."""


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
    """Calibrate confidences on held-out documents, then fit on all, and save that.

    A test split that the data set came with is never used. Raises `RunFailed` if the method fails.
    The `options` are `threads`, `timeout` and `memory`, as for `submit`.
    """
    name, reporter = os.fspath(method), Reporter(quiet)
    path = checked_output(output, "a model", is_model, _named_files(name, dataset))
    seeds, limits = seed_range(seed, 1), run_limits(**options)
    with reporter.working("Loading plugins and data"):
        catalog = Catalog([name, *bare_names([dataset])], limits.import_seconds)
        offer = catalog.method(name)
        setting = one_setting(offer, params)
        source = find_source(dataset, catalog)
        loaded = source.load()
        folds = list(calibration_folds(loaded))
    reporter.note(source.name, loaded.note)

    with workspace() as folder:
        taxonomy, task_file, answered = loaded.taxonomy, folder / TASK_FILE, []
        for number, (kept, held) in enumerate(folds, start=1):
            asked, counted = _with_nonsense(held)
            splits = {"train": kept, "validation": asked}
            prepare(source.name, replace(loaded, splits=splits), "validation", None, folder)
            problem = Problem.open(source.name, folder)
            [trial] = trials_of([setting], problem, seeds)
            title = f"Calibrating, fit {number} of {len(folds)}"
            ranking = fit_and_predict(trial, limits, reporter, title)
            answered.append(HeldOut.of(ranking, held.labels, counted, load_task(task_file)))
        held_out = HeldOut.joined(answered)

        everything = all_but_test(loaded)
        vocabulary = prepare_task(loaded, everything, task_file)
        fit(trial, task_file, folder / "model", limits, reporter, "Training")
        manifest = Manifest(
            method=offer.name,
            params=anonymous_params(setting.params),
            plugin=asdict(offer.plugin),
            taxonomy=taxonomy.as_dict(),
            vocabulary=vocabulary,
            text_columns=loaded.text_columns,
            has_texts=problem.has_texts,
            calibration=asdict(calibrate(held_out, load_task(task_file))),
        )
        write_model(path, manifest, folder / "model")
    metrics = evaluate(taxonomy, held_out.truth, held_out.ranking.nodes[:, 0])
    return Training(path, len(everything), len(held_out.truth), metrics)


def _with_nonsense(held: Split) -> tuple[Split, Documents]:
    """Texts are followed by made-up ones, whose labels mean nothing. Also gives all their terms."""
    if isinstance(held.documents, Documents):
        return held, held.documents
    texts = [*held.documents, *made_up_texts(held.documents)]
    return Split(texts, np.resize(held.labels, len(texts))), count_terms(texts)[0]


def _named_files(method: str, dataset: DatasetName) -> list[Path]:
    table = as_table(dataset)
    names = (method, table.source, table.taxonomy)
    paths = [Path(name).expanduser() for name in names if isinstance(name, str | os.PathLike)]
    return [*paths, *(file for path in paths for file in path.glob("*"))]
