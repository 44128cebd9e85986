"""A run that is yet to be made, and scoring it once it has been."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

import numpy as np

from hbench.data.problem import Problem
from hbench.discovery.settings import Setting
from hbench.metrics import evaluate
from hbench.records import Outcome, Run
from hbench.runs.provenance import anonymous_params
from hbench.workers.machine import processor


@dataclass(frozen=True, eq=False)
class Trial:
    setting: Setting
    problem: Problem
    seed: int

    def planned(self) -> Run:
        """Its record so far, which a runner completes. It holds no labels, so it may travel."""
        method = self.setting.method
        return new_run(
            self.problem,
            method=method.name,
            params=anonymous_params(self.setting.params),
            seed=self.seed,
            status="error",
            package=method.plugin.package,
            version=method.plugin.version,
            source_hash=method.source_hash,
            threads=1,
            processor=processor(),
            libraries={},
        )

    def scored(self, outcome: Outcome) -> Outcome:
        """What a runner gave, as a new run that is dated by this machine's clock."""
        run = replace(outcome.run, uuid=str(uuid4()), created=_now())
        benchmark = self.problem.benchmark
        if outcome.predictions is None:
            return Outcome(run, None)
        predictions = self.in_split_order(outcome.predictions)
        metrics = evaluate(benchmark.taxonomy, benchmark.truth, predictions)
        return Outcome(replace(run, metrics=metrics), predictions)

    def in_split_order(self, rows: np.ndarray) -> np.ndarray:
        """A method is asked about the documents in a shuffled order."""
        return rows[np.argsort(self.problem.shuffle)]

    def finished_in(self, history: Iterable[Run], installed: Mapping[str, str]) -> Run | None:
        """The first of a benchmark's runs that this one would only repeat."""
        planned = self.planned()
        own = planned.method, planned.seed, planned.source_hash, planned.version
        alike = (
            run
            for run in history
            if (run.method, run.seed, run.source_hash, run.version) == own
            and (run.status, run.source, repr(run.params)) == ("ok", "local", repr(planned.params))
            and run.libraries.items() <= installed.items()
        )
        return next(alike, None)


def new_run(problem: Problem, **fields: Any) -> Run:
    return Run(
        uuid=str(uuid4()),
        created=_now(),
        dataset=problem.name,
        split=problem.benchmark.split,
        classes=problem.benchmark.classes,
        fingerprint=problem.benchmark.fingerprint,
        **fields,
    )


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
