"""One run on this machine: fit in a worker, and predict in another. It never sees the truth."""

import errno
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from hbench.contract import Ranking
from hbench.data.archive import load_parts
from hbench.data.problem import QUESTIONS_FILE, TASK_FILE
from hbench.discovery.libraries import library_versions
from hbench.discovery.parameters import divided, thresholds_of
from hbench.discovery.settings import Setting
from hbench.labels import Predictions
from hbench.metrics import RANKING_DEPTH
from hbench.models.answers import Answer
from hbench.records import Cost, Outcome, Run, Watcher
from hbench.runs.jobs import PHASES_MODULE, FitJob, FitReport, PredictJob
from hbench.runs.provenance import anonymous
from hbench.workers.launching import idle_workers, workspace
from hbench.workers.limits import Limits
from hbench.workers.machine import processor
from hbench.workers.protocol import Event, Job
from hbench.workers.supervisor import Result, run_job

INPUT_FILES = TASK_FILE, QUESTIONS_FILE
_ERROR_CHARACTERS = 1000
_FULL_DISK_BYTES = 2**16

Results = dict[str, Result[Any]]
"""Of each phase by its name, up to the first that failed."""


class Answers(NamedTuple):
    """In the order of the questions."""

    answer: Answer
    predictions: Predictions
    read_validation: bool


class Stopped(Exception):
    """The run was called off."""


@dataclass(frozen=True)
class Runner:
    """A plugin's failure is a result, not an exception."""

    setting: Setting
    seed: int
    limits: Limits
    watch: Watcher = lambda *_: None
    stop: Callable[[], bool] = lambda: False
    learns_cut: bool = True
    """Whether to learn, on sets of labels, where rankings are cut."""

    def fit(self, task_file: Path, model_folder: Path) -> Results:
        with workspace() as folder, self._phases(1, folder) as run:
            return {"fit": run("fit", self._fit_job(task_file, model_folder, folder))}

    def fit_and_predict(self, data: Path, latency: bool = False) -> tuple[Results, Answers | None]:
        """On the `INPUT_FILES` in the folder `data`. With `latency`, it measures that too."""
        with workspace() as folder, self._phases(2, folder) as run:
            model, file = folder / "model", folder / "answers.zip"
            fit_job = self._fit_job(data / TASK_FILE, model, folder)
            results = {"fit": run("fit", fit_job)}
            if results["fit"].status == "ok":
                method, questions = self.setting.method, data / QUESTIONS_FILE
                job = PredictJob(
                    method.plugin, method.name, self.seed, model, questions, file, latency
                )
                results["predict"] = run("predict", job)
            if not all(result.status == "ok" for result in results.values()):
                return results, None
            saved = load_parts(file)
            ranking = Ranking(saved["nodes"], saved["scores"])
            answer = Answer(ranking, saved["sizes"], saved["ranked"])
            top = ranking.nodes[:, :RANKING_DEPTH] if answer.ranked else None
            predictions = Predictions(saved["chosen"], top)
            return results, Answers(answer, predictions, fit_job.validation_receipt.exists())

    def outcome(self, planned: Run, data: Path) -> Outcome:
        """The `planned` record with all but its scores, and predictions in the questions' order."""
        results, answers = self.fit_and_predict(data, latency=True)
        run = self._recorded(planned, results)
        if not (answers and answers.read_validation):
            run = replace(run, validation=None)
        return Outcome(run, answers.predictions if answers else None)

    def _fit_job(self, task_file: Path, model_folder: Path, scratch: Path) -> FitJob:
        method = self.setting.method
        params, text_options = divided(method.signature, self.setting.params)
        thresholds = thresholds_of(method.signature, self.setting.params)
        return FitJob(
            plugin=method.plugin,
            method=method.name,
            seed=self.seed,
            params=params,
            text_options=text_options,
            thresholds=thresholds if self.learns_cut else None,
            threads=self.limits.threads,
            task_file=task_file,
            validation_receipt=scratch / "validation-read",
            model_folder=model_folder,
        )

    @contextmanager
    def _phases(self, count: int, folder: Path) -> Iterator[Callable[[str, Job[Any]], Result[Any]]]:
        """Yields a function that runs a phase in the next worker, in the time that is left."""
        limits, plugin = self.limits, self.setting.method.plugin

        def run(phase: str, job: Job[Any]) -> Result[Any]:
            def on_event(event: Event) -> None:
                if event.kind == "progress":
                    self.watch(phase, *event.value)
                if self.stop():
                    raise Stopped

            nonlocal limits
            self.watch(phase, 0, None)
            result = run_job(workers.pop(0), job, limits, on_event)
            limits = replace(limits, seconds=limits.seconds - result.seconds)
            # That is no fault of the plugin's.
            if result.status != "ok" and shutil.disk_usage(folder).free < _FULL_DISK_BYTES:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(folder.parent))
            return result

        # Another's plugin is not imported twice at once: that may take a lock, or a whole GPU.
        modules = [PHASES_MODULE, plugin.target] if plugin.bundled else [PHASES_MODULE]
        with idle_workers(count, modules, folder, limits) as workers:
            yield run

    def _recorded(self, planned: Run, results: Results) -> Run:
        params = self.setting.params
        last_phase, last = list(results.items())[-1]
        error = last.error and anonymous(f"{last_phase}: {last.error}", params)
        measured = {phase: each.value.measurement for phase, each in results.items() if each.value}
        costs = {phase: _cost(measured[phase].cost, results[phase]) for phase in measured}
        accelerators = sorted({each.accelerator for each in measured.values() if each.accelerator})
        fitted: FitReport | None = results["fit"].value
        setting = self.setting
        if fitted and fitted.source_hash:
            method = replace(setting.method, source_hash=fitted.source_hash)
            setting = replace(setting, method=method)
        return replace(
            planned,
            source_hash=setting.source_hash,
            status=last.status,
            error=error and error[:_ERROR_CHARACTERS],
            fit=costs.get("fit"),
            predict=costs.get("predict"),
            model_bytes=fitted.model_bytes if fitted else None,
            models=fitted.models if fitted else None,
            threads=self.limits.threads,
            processor=" + ".join([processor(), *accelerators]),
            libraries=library_versions(name for each in measured.values() for name in each.modules),
            log=anonymous("".join(result.log for result in results.values()), params),
        )


def _cost(own: Cost, result: Result[Any]) -> Cost:
    """What a worker measured itself, with what only its supervisor could see."""
    lasted = min(own.seconds, result.seconds)  # Less than it is charged, after a cache hit.
    return replace(own, peak_mb=result.peak_mb, waited_seconds=result.waiting_share * lasted)
