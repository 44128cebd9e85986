"""Making planned runs, here or on a cluster, and storing each as it ends."""

from collections.abc import Sequence
from contextlib import closing
from math import inf

from hbench.errors import Unfinished
from hbench.records import Run
from hbench.runs.provenance import anonymous_params
from hbench.runs.trials import Trial
from hbench.scheduling import Pool
from hbench.store.database import Database
from hbench.store.queries import load_runs
from hbench.store.rescue import RunWriter
from hbench.views.plain import data_label, method_label
from hbench.views.progress import Reporter

_CARRY_ON = "To make the remaining runs, repeat the command with --resume."


def execute(
    trials: Sequence[Trial],
    pool: Pool,
    database: Database,
    reporter: Reporter,
    resume: bool,
    deadline: float = inf,
) -> dict[Trial, Run]:
    """In the order of `trials`, without those that the deadline cut off."""
    database.check_writable()
    done = _already_done(trials, pool, database) if resume else {}
    if resume:
        reporter.note("Resuming", f"{len(done)} of {len(trials)} runs are on the board already.")
    writer, fault = RunWriter(database, reporter.warn), ""
    remaining = [trial for trial in trials if trial not in done]
    outcomes = pool.outcomes(remaining, deadline, lambda trial: reporter.working(_title(trial)))
    try:
        with (
            closing(outcomes),
            reporter.working(f"{len(remaining)} to run", len(trials) > 1) as watch,
        ):
            for trial, unscored in outcomes:
                outcome = trial.scored(unscored)
                writer.write(trial.problem.benchmark, outcome)
                done[trial] = outcome.run
                reporter.finished(f"[{len(done)}/{len(trials)}]", outcome.run)
                watch(f"{len(done)} done", len(done), len(trials))
    except OSError as error:
        place = f" in {error.filename}" if error.filename else ""
        fault = f"Cannot go on{place}: {error.strerror}. Make room, or set TMPDIR. {_CARRY_ON}"
    except Unfinished as error:
        fault = f"{error} {_CARRY_ON}"
    runs = {t: writer.stored.get(done[t].uuid, done[t]) for t in trials if t in done}
    if message := " ".join(filter(None, [fault, writer.unstored_message()])):
        raise Unfinished(message, list(runs.values()))
    return runs


def _already_done(trials: Sequence[Trial], pool: Pool, database: Database) -> dict[Trial, Run]:
    fingerprints = {trial.problem.benchmark.fingerprint for trial in trials}
    histories = {each: load_runs(database, each)[::-1] for each in fingerprints}
    installed = pool.installed(
        {name for runs in histories.values() for r in runs for name in r.libraries}
    )
    found = (
        (trial, trial.finished_in(histories[trial.problem.benchmark.fingerprint], installed))
        for trial in trials
    )
    return {trial: run for trial, run in found if run}


def _title(trial: Trial) -> str:
    label = method_label(trial.setting.method.name, anonymous_params(trial.setting.params))
    return f"{label} on {data_label(trial.problem.name, trial.problem.benchmark.classes)}"
