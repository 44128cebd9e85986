"""Timing one document alone."""

import os
import sys
import time
from statistics import median

from hbench.contract import Documents
from hbench.models.fitted import Fitted

_MOST_DOCUMENTS = 25
_BUDGET_SECONDS = 0.1


def latency_ms(fitted: Fitted, documents: Documents) -> float:
    """The median over the first few, after one call that warms up.

    No meter may be running, or an encoder would answer from its cache.
    """

    def seconds_for(row: int) -> float:
        alone, start = documents[row : row + 1], time.perf_counter()
        fitted.chosen(fitted.answer(alone))
        return time.perf_counter() - start

    seconds_for(len(documents) - 1)
    seconds: list[float] = []
    while len(seconds) < min(len(documents), _MOST_DOCUMENTS) and sum(seconds) < _BUDGET_SECONDS:
        seconds.append(seconds_for(len(seconds)))
    return 1000 * median(seconds)


def discard_output() -> None:
    """From now on. What a method prints for each call would push the run's own out of the log."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for number, stream in enumerate((sys.stdout, sys.stderr), start=1):
        stream.flush()
        os.dup2(nowhere, number)
