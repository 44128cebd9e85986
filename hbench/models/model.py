"""A saved model's answers, with their confidences."""

import os
from collections.abc import Iterable, Mapping
from threading import Lock
from typing import Any, NamedTuple, cast

from hbench.contract import Documents, Ranking
from hbench.data.tables.rows import joined_text
from hbench.data.tables.table import Table
from hbench.data.tables.typed import as_cell
from hbench.errors import UsageError
from hbench.models.confidence import answers
from hbench.models.file import ModelFile
from hbench.models.inputs import open_input
from hbench.text.counts import count_terms


class Prediction(NamedTuple):
    path: tuple[str, ...]
    """Empty if not even a top category is sure enough."""
    confidence: float | None


class Model:
    """A model that `hbench train` saved. Only with `trust` may loading it run code.

    With `mmap`, processes share its arrays through the file, which must then not be written to.
    """

    def __init__(
        self, path: str | os.PathLike[str], *, trust: bool = False, mmap: bool = False
    ) -> None:
        self._file = ModelFile(path, trust, mmap)
        self.manifest, self.taxonomy = self._file.manifest, self._file.taxonomy
        self._lock = Lock()  # A method or its tokeniser may not be safe in two threads at once.

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=Lock())

    def predict(
        self, documents: Iterable[Any] | Documents, *, top: int = 1, min_confidence: float = 0
    ) -> list[list[Prediction]]:
        """For each document, up to `top` predictions, best first.

        `documents` are texts, where None and NaN are empty ones, or a frame with the model's text
        columns. With `min_confidence`, the first backs off to its deepest ancestor that is that
        sure.
        """
        if isinstance(documents, str | bytes | Mapping):
            raise UsageError("Give a list of texts or a frame, not one text or a dict.")
        if top < 1 or not 0 <= min_confidence <= 1:
            raise UsageError("--top must be at least 1, and --min-confidence from 0 to 1.")
        whole = self._counted(documents)
        if not len(whole):
            return []
        calibration = self._file.calibration
        nodes, chances, rest = answers(self._ranked, whole, self._file.vocabulary, calibration)
        if min_confidence:
            safer = calibration.backed_off(nodes, chances, rest, self.taxonomy, min_confidence)
            nodes[:, 0], chances[:, 0] = safer
        paths = {node: self.taxonomy.path(node) for node in set(nodes[:, :top].ravel().tolist())}
        return [
            [
                Prediction(paths[node], chance if node >= 0 else None)
                for place, (node, chance) in enumerate(zip(*row, strict=True))
                if node >= 0 or place == 0
            ]
            for row in zip(nodes[:, :top].tolist(), chances[:, :top].tolist(), strict=True)
        ]

    def _counted(self, documents: Any) -> Documents:
        if isinstance(documents, Documents):
            return documents
        if hasattr(documents, "columns"):
            _, batches = open_input(Table(documents), self.manifest)
            documents = (text for batch in batches for text in cast(list[str], batch.documents))
        cells = map(as_cell, documents)
        return count_terms([c if isinstance(c, str) else joined_text([c], [0]) for c in cells])[0]

    def _ranked(self, known: Documents) -> Ranking:
        with self._lock:
            return self._file.answer(known).ranking
