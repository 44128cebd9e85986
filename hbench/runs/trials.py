"""A run that is yet to be made, and scoring it once it has been."""

from collections.abc import Mapping, Sequence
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
            source_hash=self.setting.source_hash,
            threads=1,
            processor=processor(),
            libraries={},
            validation=self.problem.validation,
        )

    def scored(self, outcome: Outcome) -> Outcome:
        """What a runner gave, as a new run that is dated by this machine's clock."""
        run = replace(outcome.run, uuid=str(uuid4()), created=_now())
        benchmark = self.problem.benchmark
        if outcome.predictions is None:
            return Outcome(run, None)
        predictions = outcome.predictions[self.split_order]
        metrics = evaluate(
            benchmark.taxonomy, benchmark.truth, predictions.chosen, predictions.ranking
        )
        return Outcome(replace(run, metrics=metrics), predictions)

    @property
    def split_order(self) -> np.ndarray:
        """What undoes the shuffle in which a method is asked about the documents."""
        return np.argsort(self.problem.shuffle)

    def finished_in(self, history: Sequence[Run], installed: Mapping[str, str]) -> Run | None:
        """The run that this one would only repeat, in a benchmark's history from newest to oldest.

        It must be the one that the board shows: after an edit that was undone, an older is not.
        """
        planned = self.planned()
        row = planned.method, repr(planned.params), "local"
        runs = [run for run in history if (run.method, repr(run.params), run.source) == row]
        if not runs or runs[0].source_hash != planned.source_hash:
            return None
        scored = [r for r in runs if (r.status, r.source_hash) == ("ok", planned.source_hash)]
        run = next((run for run in scored if run.seed == self.seed), None)
        if not run or not {run.validation, scored[0].validation} <= {None, planned.validation}:
            return None
        same = run.version == planned.version and run.libraries.items() <= installed.items()
        return run if same else None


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
