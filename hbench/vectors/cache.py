"""Embeddings and fitted vectorisers on disk, each with what it first cost."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from typing import IO, Any
from uuid import uuid4
from zipfile import BadZipFile, ZipFile

import msgspec
import numpy as np

from hbench import caches
from hbench.contract import Task
from hbench.discovery.libraries import installed_versions, library_versions
from hbench.errors import UsageError
from hbench.folders import cache_folder
from hbench.models.archive import Members
from hbench.models.state import STATE, Decoder, Encoder, NeedsTrust
from hbench.output import replacing
from hbench.stored import tag_of
from hbench.workers.meter import Expense

_DAMAGE = (OSError, BadZipFile, ValueError, KeyError, EOFError, TypeError, msgspec.ValidationError)


@dataclass(frozen=True)
class Shard:
    """Texts that were encoded together."""

    digests: np.ndarray
    vectors: np.ndarray
    shares: np.ndarray
    """Each text's part of the expense."""
    expense: Expense

    def __post_init__(self) -> None:
        if self.vectors.ndim != 2 or not len(self.digests) == len(self.vectors) == len(self.shares):
            raise ValueError("each text needs a vector and a share")


class Cache:
    """Files are written whole and never changed, so runs can share a folder without locks.

    A file that is damaged, or was made with other versions of its libraries, is passed over.
    Nothing here is pickled, since others may be able to write to the folder.
    """

    def __init__(self, key: str) -> None:
        self._folder = cache_folder() / "vectors" / key
        caches.mark_in_use(self._folder)

    def shards(self, digests: np.ndarray) -> Iterator[Shard]:
        """Those that hold any of these texts."""
        for path in sorted(self._folder.glob("*.npz")):
            with suppress(*_DAMAGE), np.load(path) as saved:
                wanted = np.isin(saved["digests"], digests).any()
                if wanted and (expense := _current(saved["expense"].item())):
                    yield Shard(saved["digests"], saved["vectors"], saved["shares"], expense)

    def add(self, shard: Shard) -> None:
        with self._writing(f"{uuid4().hex}.npz") as file:
            fields: dict[str, Any] = vars(shard) | {"expense": _stamped(shard.expense)}
            np.savez(file, **fields)

    def fitted(self, cls: type, task: Task) -> tuple[Any, Expense] | None:
        with suppress(Exception), ZipFile(self._folder / "fitted.zip") as archive:
            members = Members(archive)
            state = json.loads(members.read(STATE))
            if tag_of(cls) and (expense := _current(state["expense"])):
                decoder = Decoder(members, len(task.taxonomy), trust=False)
                return decoder.decode(state["vectorizer"], cls), expense
        return None

    def add_fitted(self, vectorizer: Any, expense: Expense) -> bool:
        """False for one that only a pickle could hold."""
        if not tag_of(type(vectorizer)):
            return False
        with suppress(NeedsTrust):
            with self._writing("fitted.zip") as file, ZipFile(file, "w") as archive:
                state = {"vectorizer": vectorizer, "expense": _stamped(expense)}
                Encoder(archive, trust=False).write(state)
            return True
        return False

    @contextmanager
    def _writing(self, name: str) -> Iterator[IO[bytes]]:
        self._folder.mkdir(parents=True, exist_ok=True)
        caches.mark_in_use(self._folder)
        # A full disk costs later runs their shortcut, and should not cost this one its result.
        with suppress(UsageError), replacing(self._folder / name, "wb") as file:
            yield file
        caches.trim()


def _stamped(expense: Expense) -> str:
    return json.dumps([asdict(expense), library_versions(expense.modules)])


def _current(stamp: str) -> Expense | None:
    fields, libraries = json.loads(stamp)
    libraries.pop("hbench", None)  # The key covers as much of its source as matters.
    return msgspec.convert(fields, Expense) if installed_versions(libraries) == libraries else None
