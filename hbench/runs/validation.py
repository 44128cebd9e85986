"""Handing a method the validation split, and learning whether it read it."""

from dataclasses import dataclass
from pathlib import Path

from hbench.contract import Split
from hbench.data.problem import load_validation
from hbench.workers.meter import off_the_clock


@dataclass(frozen=True)
class ValidationLoader:
    """A task's `load_validation`. It pickles, since a method may keep its task or send it away.

    So reading leaves a file, which shows from whatever process it happened in.
    """

    task_file: Path
    receipt: Path

    def __call__(self) -> Split | None:
        if not self.receipt.parent.is_dir():  # The run is over, and this is a saved model.
            return None
        self.receipt.touch()
        with off_the_clock("io"):
            return load_validation(self.task_file)
