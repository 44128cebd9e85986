"""The user's board and the reference board, read as one."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any, TypeVar

import numpy as np

from hbench.analysis.rows import with_reference
from hbench.analysis.significance import Sample, jackknife
from hbench.discovery.credentials import without_secrets
from hbench.labels import Predictions
from hbench.metrics import HIT_RATES, SCORES
from hbench.records import Benchmark, Row, Run
from hbench.runs.provenance import anonymous_params
from hbench.store import blobs, queries
from hbench.store.database import Database
from hbench.store.location import Location
from hbench.store.reference import reference_board

T = TypeVar("T")


class BoardReader:
    """It remembers what it has read, so it serves one command."""

    def __init__(self, db: Location, reference: bool) -> None:
        self.database = Database.existing(db)
        self._reference = reference_board() if reference else None
        self._unmasked: dict[str, dict[str, Any]] = {}
        """By UUID, the parameters of runs that were stored with a secret."""
        self.history = cache(self._history)
        self.benchmark = cache(self._benchmark)

    @cached_property
    def own_boards(self) -> list[queries.BoardSummary]:
        """The most recently used first."""
        return queries.list_boards(self.database)

    @cached_property
    def boards(self) -> list[queries.BoardSummary]:
        return self.own_boards + (queries.list_boards(self._reference) if self._reference else [])

    def with_logs(self, rows: Sequence[Row]) -> list[Row]:
        logs = self._for_runs(queries.load_logs, [row.run for row in rows])
        return [
            replace(row, run=replace(row.run, log=self._cleaned(log, row.run))) if log else row
            for row, log in zip(rows, logs, strict=True)
        ]

    def predictions(self, row: Row) -> list[Predictions]:
        """For each of its seeds."""
        return self._for_runs(queries.load_predictions, row.runs)

    def test_runs(self, fingerprint: str) -> Counter[tuple[bool, str]]:
        """By whether they are the reference's, and by method. Removed runs count."""
        scored = (run for run in self.history(fingerprint) if run.status == "ok")
        removed = queries.count_removals(self.database, fingerprint)
        counts = Counter((run.source == "reference", run.method) for run in scored)
        return counts + Counter({(False, method): count for method, count in removed.items()})

    def samples(self, rows: Sequence[Row], metric: str) -> list[Sample]:
        """Of rows of one benchmark."""
        of_sets = any(row.run.of_sets for row in rows)
        if metric != "accuracy" and (of_sets or metric not in HIT_RATES):
            return [self.all_samples(row, [metric])[metric] for row in rows]
        fingerprint, hits = rows[0].run.fingerprint, dict[str, bytes]()
        for database in self._holding(fingerprint):
            hits |= queries.load_hits(database, fingerprint)
        benchmark = self.benchmark(fingerprint)
        documents = benchmark.truth.shape[0]
        tables = (blobs.unpack_hits([hits[r.uuid] for r in row.runs], documents) for row in rows)
        return [Sample.of(table, benchmark.originals) for table in tables]

    def all_samples(self, row: Row, metrics: Sequence[str] = SCORES) -> dict[str, Sample]:
        known = [metric for metric in metrics if metric in row.run.metrics]
        return jackknife(
            self.benchmark(row.run.fingerprint), row.runs, self.predictions(row), known
        )

    def _history(self, fingerprint: str) -> list[Run]:
        own = list(map(self._masked, queries.load_runs(self.database, fingerprint)))
        if self._reference not in self._holding(fingerprint) or not self._reference:
            return own
        return with_reference(own, queries.load_runs(self._reference, fingerprint))

    def _masked(self, run: Run) -> Run:
        """An older hbench stored some secrets that are masked today."""
        if (params := anonymous_params(run.params)) == run.params:
            return run
        self._unmasked[run.uuid] = run.params
        return replace(run, params=params, error=run.error and self._cleaned(run.error, run))

    def _cleaned(self, text: str, run: Run) -> str:
        params = self._unmasked.get(run.uuid)
        return without_secrets(text, params) if params else text

    def _benchmark(self, fingerprint: str) -> Benchmark:
        benchmark = queries.load_benchmark(self._holding(fingerprint)[0], fingerprint)
        originals = benchmark.originals
        # Statistics are quicker where they need not look for copies.
        distinct = originals is not None and (originals == np.arange(len(originals))).all()
        return replace(benchmark, originals=None) if distinct else benchmark

    def _holding(self, fingerprint: str) -> list[Database]:
        lists = self.own_boards, self.boards[len(self.own_boards) :]
        pairs = zip((self.database, self._reference), lists, strict=True)
        return [db for db, boards in pairs if db and fingerprint in {b.fingerprint for b in boards}]

    def _for_runs(
        self, load: Callable[[Database, Sequence[str]], dict[str, T]], runs: Sequence[Run]
    ) -> list[T]:
        found = load(self.database, [run.uuid for run in runs if run.source != "reference"])
        if self._reference:
            found |= load(self._reference, [run.uuid for run in runs if run.source == "reference"])
        return [found[run.uuid] for run in runs]
