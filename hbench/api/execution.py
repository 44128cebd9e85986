"""Making planned runs, here or on a cluster, and storing each as it ends."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from math import inf

from hbench.api.planning import run_limits
from hbench.errors import Unfinished, UsageError
from hbench.records import Run
from hbench.runs.provenance import anonymous_params
from hbench.runs.trials import Trial
from hbench.scheduling import Pool
from hbench.scheduling.local import LocalPool
from hbench.store.database import Database
from hbench.store.queries import load_runs
from hbench.store.rescue import Keeper
from hbench.views.plain import data_label, method_label
from hbench.views.progress import Reporter

_CARRY_ON = "To make the remaining runs, repeat the command with --resume."


@dataclass(frozen=True)
class Resources:
    threads: int | None = None
    timeout: float | None = None
    memory: float | None = None
    jobs: int = 1
    scheduler: str | None = None

    def __post_init__(self) -> None:
        run_limits(self.threads, self.timeout, self.memory)
        if self.jobs < 1:
            raise UsageError(f"--jobs must be at least 1, not {self.jobs}.")
        if self.jobs > 1 and self.scheduler:
            raise UsageError("On a cluster, the workers decide how many run at once. Drop --jobs.")

    @property
    def import_seconds(self) -> float:
        return run_limits(self.threads, self.timeout, self.memory).import_seconds

    @contextmanager
    def pool(self, reporter: Reporter) -> Iterator[Pool]:
        limits = run_limits(self.threads, self.timeout, self.memory)
        if not self.scheduler:
            yield LocalPool(limits, self.jobs, self.threads, reporter.warn)
            return
        from hbench.scheduling.cluster import ClusterPool

        limits = replace(limits, threads=self.threads or 1)
        with ClusterPool(self.scheduler, limits, reporter.warn) as pool:
            yield pool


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
    keeper, fault = Keeper(database, reporter.warn), ""
    remaining = [trial for trial in trials if trial not in done]
    attempts = pool.attempts(remaining, deadline, lambda trial: reporter.working(_title(trial)))
    try:
        with (
            closing(attempts),
            reporter.working(f"{len(remaining)} to run", len(trials) > 1) as watch,
        ):
            for trial, attempt in attempts:
                outcome = trial.outcome(attempt)
                keeper.keep(trial.problem.benchmark, outcome)
                done[trial] = outcome.run
                reporter.finished(f"[{len(done)}/{len(trials)}]", outcome.run)
                watch(f"{len(done)} done", len(done), len(trials))
    except OSError as error:
        place = f" in {error.filename}" if error.filename else ""
        fault = f"Cannot go on{place}: {error.strerror}. Make room, or set TMPDIR. {_CARRY_ON}"
    except Unfinished as error:
        fault = f"{error} {_CARRY_ON}"
    runs = {t: keeper.stored.get(done[t].uuid, done[t]) for t in trials if t in done}
    if message := " ".join(filter(None, [fault, keeper.trouble()])):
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
    label = method_label(trial.method.name, anonymous_params(trial.params))
    return f"{label} on {data_label(trial.problem.name, trial.problem.benchmark.classes)}"
