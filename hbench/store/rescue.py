"""Storing each run as it ends, or failing that, saving it where it can be imported from."""

import os
import shlex
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from hbench.errors import BoardUnavailable, UsageError
from hbench.folders import home_folder
from hbench.output import replacing
from hbench.records import Benchmark, Outcome, Run
from hbench.store.bundles import write_bundle
from hbench.store.database import Database
from hbench.store.queries import add_runs


class RunWriter:
    """While the board cannot be written, runs wait in a bundle. Each new one tries it again."""

    def __init__(self, database: Database, warn: Callable[[str], None]) -> None:
        self._database, self._warn = database, warn
        self._waiting: list[tuple[Benchmark, Outcome]] = []
        self._bundle: Path | None = None
        self._cause, self._bundled = "", 0
        self.stored: dict[str, Run] = {}
        """By UUID, with their ids."""

    def write(self, benchmark: Benchmark, outcome: Outcome) -> None:
        self._waiting.append((benchmark, outcome))
        try:
            self.stored |= {run.uuid: run for run in add_runs(self._database, self._waiting)}
        except UsageError as error:
            self._cause = error.cause if isinstance(error, BoardUnavailable) else str(error)
            known = self._bundle
            self._save()
            if len(self._waiting) == 1 or known != self._bundle:
                self._warn(self.unstored_message())
            return
        if len(self._waiting) > 1:
            self._warn("The board can be written again, and now has every finished run.")
        self._waiting = []
        self._replace_bundle(None)

    def unstored_message(self) -> str:
        """What is not on the board, and how to get it there. Empty if all is well."""
        if not self._waiting:
            return ""
        message, unsaved = self._cause, len(self._waiting) - self._bundled
        if unsaved:
            message += f" No folder had room for the last {unsaved} finished."
        if self._bundle:
            command = "hbench", "import", "--own", str(self._bundle), "--db", self._database.address
            password = "" if self._database.file else " (with any password in PGPASSWORD)"
            message += f" Its runs are safe in a bundle. When it is back{password}, run: "
            message += shlex.join(command)
        return message

    def _save(self) -> None:
        outcomes = [outcome for _, outcome in self._waiting]
        name = f"hbench-rescued-{outcomes[0].run.uuid[:8]}.zip"
        # The last is in memory on Linux, so it has room when every disk is full.
        for folder in (Path.cwd, home_folder, tempfile.gettempdir, lambda: "/dev/shm"):
            with suppress(UsageError, OSError):
                path = Path(folder()) / name
                if folder is home_folder:
                    path.parent.mkdir(parents=True, exist_ok=True)
                with replacing(path, "wb") as file:
                    write_bundle(file, outcomes)
                    file.flush()
                    os.fsync(file.fileno())
                self._replace_bundle(path)
                return

    def _replace_bundle(self, path: Path | None) -> None:
        if self._bundle and self._bundle != path:
            with suppress(OSError):
                self._bundle.unlink()
        self._bundle, self._bundled = path, len(self._waiting)
