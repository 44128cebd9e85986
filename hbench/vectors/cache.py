"""Embeddings and fitted vectorisers on disk, each with what it first cost."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from typing import IO, Any
from uuid import uuid4
from zipfile import BadZipFile

import numpy as np

from hbench.discovery.libraries import installed_versions, library_versions
from hbench.errors import UsageError
from hbench.folders import cache_folder
from hbench.models.state import load_state, save_state
from hbench.output import replacing
from hbench.workers.meter import Expense

_DAMAGE = (OSError, BadZipFile, ValueError, KeyError, EOFError)


@dataclass(frozen=True)
class Shard:
    """Texts that were encoded together."""

    digests: np.ndarray
    vectors: np.ndarray
    shares: np.ndarray
    """Each text's part of the expense."""
    expense: Expense


class Cache:
    """Files are written whole and never changed, so runs can share a folder without locks.

    A file that is damaged, or was made with other versions of its libraries, is passed over.
    """

    def __init__(self, key: str) -> None:
        self._folder = cache_folder() / "vectors" / key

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

    def fitted(self) -> tuple[Any, Expense] | None:
        with suppress(*_DAMAGE):
            vectorizer, stamp = load_state(self._folder / "fitted.zip", trust=True)
            if expense := _current(stamp):
                return vectorizer, expense
        return None

    def add_fitted(self, vectorizer: Any, expense: Expense) -> None:
        with self._writing("fitted.zip") as file:
            save_state([vectorizer, _stamped(expense)], file)

    @contextmanager
    def _writing(self, name: str) -> Iterator[IO[bytes]]:
        self._folder.mkdir(parents=True, exist_ok=True)
        # A full disk costs later runs their shortcut, and should not cost this one its result.
        with suppress(UsageError), replacing(self._folder / name, "wb") as file:
            yield file


def _stamped(expense: Expense) -> str:
    return json.dumps([asdict(expense), library_versions(expense.modules)])


def _current(stamp: str) -> Expense | None:
    fields, libraries = json.loads(stamp)
    libraries.pop("hbench", None)  # The key covers as much of its source as matters.
    return Expense(**fields) if installed_versions(libraries) == libraries else None
