"""A run as a Dask worker carries it out, through the same runner as on one machine."""

import threading
from dataclasses import dataclass, replace
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Self

from hbench.discovery.catalog import Catalog
from hbench.discovery.offers import Offer
from hbench.discovery.settings import Setting, one_setting
from hbench.errors import UsageError
from hbench.output import replacing
from hbench.records import Outcome, Run
from hbench.runs.provenance import anonymous
from hbench.runs.runner import Runner
from hbench.workers.limits import Limits

_preparing = threading.Lock()


@dataclass(frozen=True)
class FileSet:
    """Files that travel to each worker once."""

    digest: str
    contents: dict[str, bytes]

    @classmethod
    def of(cls, contents: dict[str, bytes]) -> Self:
        digests = {name: sha256(content).hexdigest() for name, content in contents.items()}
        return cls(sha256(repr(digests).encode()).hexdigest()[:32], contents)

    def __sizeof__(self) -> int:
        """Dask weighs it to place runs and to decide what to spill."""
        return sum(map(len, self.contents.values()))

    def unpacked(self, parent: Path) -> Path:
        folder = parent / f"hbench-{self.digest}"
        folder.mkdir(exist_ok=True)
        for name, content in self.contents.items():
            if not (folder / name).exists():
                with replacing(folder / name, "wb") as file:
                    file.write(content)
        return folder


@dataclass(frozen=True)
class Request:
    setting: Setting
    planned: Run
    limits: Limits
    batch: str
    """The same for all the runs of one command."""


def run(request: Request, data: FileSet, source: FileSet | None) -> Outcome:
    from distributed import get_worker

    worker, asked, limits = get_worker(), request.setting, request.limits
    task, scratch = worker.state.tasks[worker.get_current_task()], Path(worker.local_directory)
    try:
        with _preparing:
            name = str(source.unpacked(scratch) / min(source.contents)) if source else None
            method = _own_method(request.batch, asked.method.name, name)
            folder = data.unpacked(scratch)
            slots = _slots(slot_count(worker.state.nthreads, limits))
        with slots:
            own = one_setting(method, asked.params)
            if not own.has_code_of(asked):
                raise UsageError(
                    f"its {method.name} is not the same code as yours. Install the same version "
                    "there; of a .py plugin, only that one file travels."
                )
            runner = Runner(
                own, request.planned.seed, limits, stop=lambda: task.state == "cancelled"
            )
            return runner.outcome(request.planned, folder)
    except (UsageError, OSError) as error:
        cause = anonymous(f"a worker cannot run this: {error}", asked.params)
        return failure(request.planned, cause)


def slot_count(threads: int, limits: Limits) -> int:
    """How many runs a Dask worker of that many threads makes at once."""
    return max(1, threads // limits.threads)


def failure(planned: Run, cause: str) -> Outcome:
    return Outcome(replace(planned, status="error", error=f"cluster: {cause}"), None)


@lru_cache(maxsize=64)
def _own_method(batch: str, method: str, file: str | None) -> Offer:
    """Looked up afresh for each batch, since a plugin may have been installed in between."""
    catalog = Catalog([file or method])
    if not (file or catalog.has("method", method) or catalog.broken):
        raise UsageError(f"it lacks the plugin of {method}. Install that on every worker.")
    found = [offer for offer in catalog.methods(file or method) if offer.name == method]
    if not found:
        raise UsageError(f"the plugin does not register {method} there.")
    return found[0]


@lru_cache
def _slots(count: int) -> threading.Semaphore:
    """A client sends no more than fit, but a lost worker's runs or another client's may come."""
    return threading.Semaphore(count)
