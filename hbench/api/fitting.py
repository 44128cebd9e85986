"""Fitting a method in workers, for a caller that wants its model or its answers and no record."""

from pathlib import Path

from hbench.contract import Ranking
from hbench.discovery.credentials import without_secrets
from hbench.errors import RunFailed
from hbench.runs.runner import Results, Runner
from hbench.runs.trials import Trial
from hbench.views.progress import Reporter
from hbench.workers.limits import Limits


def fit(
    trial: Trial, task_file: Path, model: Path, limits: Limits, reporter: Reporter, title: str
) -> None:
    """Fit on `task_file`, and save the result as the new folder `model`. May raise `RunFailed`."""
    with reporter.working(title) as watch:
        runner = Runner(trial.setting, trial.seed, limits, watch, learns_cut=False)
        results = runner.fit(task_file, model)
    _raise_if_failed(trial, results, reporter)


def fit_and_predict(trial: Trial, limits: Limits, reporter: Reporter, title: str) -> Ranking:
    """The answers to the trial's problem, in the order of its truth. May raise `RunFailed`."""
    with reporter.working(title) as watch:
        runner = Runner(trial.setting, trial.seed, limits, watch, learns_cut=False)
        results, answers = runner.fit_and_predict(trial.problem.folder)
    _raise_if_failed(trial, results, reporter)
    assert answers
    return Ranking(*(each[trial.split_order] for each in answers.answer.ranking))


def _raise_if_failed(trial: Trial, results: Results, reporter: Reporter) -> None:
    name, params = trial.setting.method.name, trial.setting.params
    for phase, result in results.items():
        if result.status != "ok":
            reporter.log(without_secrets(result.log, params))
            raise RunFailed(without_secrets(f"{name} failed in {phase}: {result.error}", params))
