"""Whose costs can be set against whose."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mode
from typing import Self

from hbench.records import CostCaveat, Run

_WAIT_SECONDS, _WAIT_SHARE = 0.1, 0.2
_OFF_CLOCK_SECONDS, _OFF_CLOCK_SHARE = 0.5, 0.5
_MODEL_BYTES_PER_SECOND = 50 * 2**20  # Saving and loading both, on a slow disk.


@dataclass(frozen=True)
class Conditions:
    """How most of a board's own runs were measured."""

    machine: tuple[str, int] | None
    local: bool

    @classmethod
    def of(cls, runs: Sequence[Run]) -> Self:
        """From scored runs, oldest first. Between equally common machines, the newest."""
        measured = [run for run in reversed(runs) if run.seconds is not None]
        local = [run for run in measured if run.source == "local"]
        return cls(mode(map(_machine, local or measured)) if measured else None, bool(local))

    def caveats(self, mean: Run, runs: Sequence[Run]) -> tuple[CostCaveat, ...]:
        """Of a row. A reference row was timed on another day and load, whatever its processor."""
        if self.local and mean.source == "reference":
            return "reference", *timing_caveats(mean)
        if any(_machine(run) != self.machine for run in runs):
            return "machine", *timing_caveats(mean)
        return timing_caveats(mean)


def timing_caveats(run: Run) -> tuple[CostCaveat, ...]:
    """Whether its time is much more, or much less, than the method needs."""
    seconds, saving = run.seconds or 0, (run.model_bytes or 0) / _MODEL_BYTES_PER_SECOND
    ordinary = _OFF_CLOCK_SECONDS + _OFF_CLOCK_SHARE * seconds + saving
    found: dict[CostCaveat, bool] = {
        "waited": run.waited_seconds > max(_WAIT_SECONDS, _WAIT_SHARE * seconds),
        "off_clock": run.own_off_clock_seconds > ordinary,
    }
    return tuple(name for name, holds in found.items() if holds)


def _machine(run: Run) -> tuple[str, int]:
    return run.processor, run.threads
