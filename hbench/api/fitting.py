"""Fitting a method in workers, for a caller that wants its model or its answers and no record."""

from dataclasses import dataclass
from pathlib import Path

from hbench.discovery.credentials import without_secrets
from hbench.discovery.settings import Setting
from hbench.errors import RunFailed
from hbench.models.answers import Answer
from hbench.records import Watcher
from hbench.runs.runner import Results, Runner
from hbench.views.progress import Reporter
from hbench.workers.limits import Limits


@dataclass(frozen=True)
class Fitter:
    """It learns no cut, which on sets is left to the caller. A failure raises `RunFailed`."""

    setting: Setting
    seed: int
    limits: Limits
    reporter: Reporter

    def fit(self, task_file: Path, model: Path, title: str) -> None:
        """Saves the result as the new folder `model`."""
        with self.reporter.working(title) as watch:
            results = self._runner(watch).fit(task_file, model)
        self._raise_if_failed(results)

    def fit_and_predict(self, data: Path, title: str) -> Answer:
        """On the task and the questions in the folder `data`."""
        with self.reporter.working(title) as watch:
            results, answers = self._runner(watch).fit_and_predict(data)
        self._raise_if_failed(results)
        assert answers
        return answers.answer

    def _runner(self, watch: Watcher) -> Runner:
        return Runner(self.setting, self.seed, self.limits, watch, learns_cut=False)

    def _raise_if_failed(self, results: Results) -> None:
        name, params = self.setting.method.name, self.setting.params
        for phase, result in results.items():
            if result.status != "ok":
                self.reporter.log(without_secrets(result.log, params))
                message = f"{name} failed in {phase}: {result.error}"
                raise RunFailed(without_secrets(message, params))
