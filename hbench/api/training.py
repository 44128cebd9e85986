"""Training a model to keep."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Unpack

from hbench.api.fitting import Fitter
from hbench.api.planning import check_needs, seed_range
from hbench.api.resources import LimitOptions, run_limits
from hbench.api.sources import DEFAULT_DATASET, DatasetName, as_table, bare_names, find_source
from hbench.contract import Documents
from hbench.data.archive import save_parts
from hbench.data.audit import check_terms
from hbench.data.folds import Fold, all_but_test, calibration_folds
from hbench.data.preparation import prepare_task
from hbench.data.problem import QUESTIONS_FILE, TASK_FILE, load_task
from hbench.discovery.catalog import Catalog
from hbench.discovery.parameters import thresholds_of
from hbench.discovery.settings import one_setting
from hbench.errors import UsageError
from hbench.labels import are_sets
from hbench.metrics import Metrics
from hbench.models.calibrating import HeldOut, calibrate, made_up_texts
from hbench.models.familiarity import Knowledge, term_specificity
from hbench.models.file import Manifest, is_model, write_model
from hbench.output import checked_output
from hbench.records import main_metric
from hbench.runs.provenance import anonymous_params
from hbench.text.counts import Vocabulary, count_terms
from hbench.views.progress import Reporter
from hbench.workers.launching import workspace


@dataclass(frozen=True)
class Training:
    path: Path
    documents: int
    held_out: int
    metrics: Metrics
    """On the held-out documents, of fits that did not see them."""
    multilabel: bool = False

    @property
    def calibration(self) -> str:
        """What the confidences rest on, as a sentence."""
        metric = main_metric(self.multilabel)
        score = f"({metric} {self.metrics[metric]:.3f})"
        if self.documents:
            return f"Confidences are calibrated on {self.held_out:,} held out {score}."
        return (
            f"With no labelled text, confidences rest on {self.held_out:,} phrases from the "
            f"classes' own texts {score}. They are only rough for real documents."
        )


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
    [seed], limits = seed_range(seed, 1), run_limits(**options)
    with reporter.working("Loading plugins and data"):
        catalog = Catalog([name, *bare_names([dataset])], limits.import_seconds)
        offer = catalog.method(name)
        setting = one_setting(offer, params)
        source = find_source(dataset, catalog)
        loaded = source.load()
        folds, everything = list(calibration_folds(loaded)), all_but_test(loaded)
    reporter.note(source.name, loaded.note)
    whole = everything.splits["train"]
    has_texts = not isinstance(whole.documents, Documents) or whole.documents.texts is not None
    check_needs([setting], source.name, has_texts)
    check_terms({"training": whole})
    sets, thresholds = are_sets(whole.labels), thresholds_of(offer.signature, setting.params)
    if thresholds != "global" and not sets:
        raise UsageError(f"thresholds={thresholds} needs documents with several labels.")

    fitter = Fitter(setting, seed, limits, reporter)
    held_out = HeldOut.joined(
        [
            _answered(fold, fitter, f"Calibrating, fit {number} of {len(folds)}")
            for number, fold in enumerate(folds, start=1)
        ]
    )
    with workspace() as folder:
        vocabulary = prepare_task(everything, whole, folder / TASK_FILE)
        fitter.fit(folder / TASK_FILE, folder / "model", "Training")
        task = load_task(folder / TASK_FILE)
        calibration = calibrate(held_out, task, thresholds)
        manifest = Manifest(
            method=offer.name,
            params=anonymous_params(setting.params),
            plugin=asdict(offer.plugin),
            taxonomy=loaded.taxonomy.as_dict(),
            vocabulary=vocabulary,
            text_columns=loaded.text_columns,
            has_texts=has_texts,
            calibration=asdict(calibration),
            multilabel=sets,
            ranked=task.depth,
        )
        write_model(path, manifest, folder / "model")
    metrics = held_out.metrics(calibration, loaded.taxonomy)
    return Training(path, len(whole), held_out.truth.shape[0], metrics, sets)


def _answered(fold: Fold, fitter: Fitter, title: str) -> HeldOut:
    """The method gets no validation split, so it has learned nothing from the held-out part."""
    asked = fold.held.documents
    if not isinstance(asked, Documents):
        [asked] = count_terms([*asked, *made_up_texts(asked)])
    with workspace() as folder:
        terms = prepare_task(fold.kept, fold.kept.splits["train"], folder / TASK_FILE)
        known = Vocabulary(terms).recount(asked)
        save_parts(folder / QUESTIONS_FILE, documents=known)
        answer = fitter.fit_and_predict(folder, title)
        specificity = term_specificity(load_task(folder / TASK_FILE))
    return HeldOut.of(answer, fold.held.labels, Knowledge.of(asked, known, specificity))


def _named_files(method: str, dataset: DatasetName) -> list[Path]:
    table = as_table(dataset)
    names = (method, table.source, table.taxonomy)
    paths = [Path(name).expanduser() for name in names if isinstance(name, str | os.PathLike)]
    return [*paths, *(file for path in paths for file in path.glob("*"))]
