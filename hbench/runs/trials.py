"""A run that is yet to be made, and scoring it once it has been."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

import numpy as np

from hbench.contract import Ranking
from hbench.data.problem import Problem
from hbench.discovery.catalog import Offer
from hbench.metrics import RANKING_DEPTH, evaluate
from hbench.models.answers import Answer
from hbench.records import Outcome, Run
from hbench.runs.provenance import anonymous_params
from hbench.runs.runner import Assignment, Attempt


@dataclass(frozen=True, eq=False)
class Trial:
    method: Offer
    params: dict[str, Any]
    problem: Problem
    seed: int

    @property
    def assignment(self) -> Assignment:
        return Assignment(self.method, self.params, self.seed, len(self.problem.benchmark.taxonomy))

    def outcome(self, attempt: Attempt) -> Outcome:
        run, benchmark = new_run(self.problem, **attempt.fields), self.problem.benchmark
        if attempt.answer is None:
            return Outcome(run, None)
        answer = in_split_order(attempt.answer, self.problem)
        predictions = answer.nodes[:, :RANKING_DEPTH] if isinstance(answer, Ranking) else answer
        metrics = evaluate(benchmark.taxonomy, benchmark.truth, predictions)
        return Outcome(replace(run, metrics=metrics), predictions)

    def finished_in(self, history: Iterable[Run], installed: Mapping[str, str]) -> Run | None:
        """The first of a benchmark's runs that this one would only repeat."""
        own = self.method.name, self.seed, self.method.source_hash, self.method.plugin.version
        params = anonymous_params(self.params)
        alike = (
            run
            for run in history
            if (run.method, run.seed, run.source_hash, run.version) == own
            and (run.status, run.source, repr(run.params)) == ("ok", "local", repr(params))
            and run.libraries.items() <= installed.items()
        )
        return next(alike, None)


def in_split_order(answer: Answer, problem: Problem) -> Answer:
    order = np.argsort(problem.shuffle)
    if isinstance(answer, Ranking):
        return Ranking(answer.nodes[order], answer.scores[order])
    return answer[order]


def new_run(problem: Problem, **fields: Any) -> Run:
    return Run(
        uuid=str(uuid4()),
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        dataset=problem.name,
        split=problem.benchmark.split,
        classes=problem.benchmark.classes,
        fingerprint=problem.benchmark.fingerprint,
        **fields,
    )
