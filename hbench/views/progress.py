"""Progress and warnings, on standard error."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any

from rich.console import Console
from rich.text import Text

from hbench.records import Run, Watcher, main_metric
from hbench.views.columns import seconds
from hbench.views.plain import data_label, method_label, printable

_LOG_LINES = 8


class Reporter:
    def __init__(self, quiet: bool = False) -> None:
        self._console = Console(stderr=True, soft_wrap=True)
        self._quiet, self._lock = quiet, Lock()
        self._bar: Any = None

    def warn(self, message: str) -> None:
        self._console.print(Text.assemble(("Warning: ", "yellow"), printable(message)))

    def note(self, dataset: str, note: str) -> None:
        if note and not self._quiet:
            self._console.print(Text(printable(f"{dataset}: {note}"), style="dim"))

    @contextmanager
    def working(self, title: str, shown: bool = True) -> Iterator[Watcher]:
        """A live line on a terminal. Yields a function that takes (stage, done, total).

        Lines may nest, and come from several threads.
        """
        if self._quiet or not self._console.is_terminal:
            yield lambda *_: None
            return
        with self._lock:
            bar = self._bar = self._bar or _new_bar(self._console)
            line = bar.add_task(printable(title), total=None, visible=shown)
            task = bar.tasks[-1]
            bar.start()

        def advance(stage: str, done: float, total: float | None) -> None:
            task.total, task.finished_time = total, None
            bar.update(line, description=printable(f"{title}: {stage}"), completed=done)

        try:
            yield advance
        finally:
            with self._lock:
                bar.remove_task(line)
                if not bar.tasks:
                    bar.stop()
                    self._bar = None

    def finished(self, position: str, run: Run) -> None:
        if self._quiet:
            return
        data = data_label(run.dataset, run.classes)
        title = printable(f"{position} {method_label(run.method, run.params)} on {data}")
        if run.fit and run.predict:
            costs = f"fit {seconds(run.fit.seconds)}, predict {seconds(run.predict.seconds)}"
            metric = main_metric(run.of_sets)
            self._console.print(Text(f"{title}: {metric} {run.metrics[metric]:.3f}, {costs}"))
            return
        self._console.print(Text(f"{title} failed in {printable(run.error or '')}", style="red"))
        self.log(run.log)

    def log(self, log: str) -> None:
        for line in log.splitlines()[-_LOG_LINES:]:
            self._console.print(Text(f"    {printable(line[:200])}", style="dim"))


def _new_bar(console: Console) -> Any:
    from rich import progress  # Slow to import, and a pipe does not need it.

    return progress.Progress(
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(bar_width=20),
        progress.TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=5,
    )
