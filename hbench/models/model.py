"""A saved model's answers, with their confidences."""

import os
from collections.abc import Iterable, Mapping
from itertools import islice
from threading import Lock
from typing import Any, NamedTuple, cast

import numpy as np

from hbench.contract import Documents
from hbench.data.tables.rows import joined_text
from hbench.data.tables.table import Table
from hbench.data.tables.typed import as_cell
from hbench.errors import UsageError
from hbench.models.answers import Answer
from hbench.models.calibration import SetCalibration
from hbench.models.confidence import with_confidences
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
        self.multilabel = self.manifest.multilabel
        self._lock = Lock()  # A method or its tokeniser may not be safe in two threads at once.

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=Lock())

    def predict(
        self,
        documents: Iterable[Any] | Documents,
        *,
        top: int | None = None,
        min_confidence: float = 0,
    ) -> list[list[Prediction]]:
        """For each document its best path, or its set of labels, or else the `top` best.

        `documents` are texts, where None and NaN are empty ones, or a frame with the model's text
        columns. With `min_confidence`, the best path backs off to its deepest ancestor that is
        that sure, and a set loses the labels that are not.
        """
        if isinstance(documents, str | bytes | Mapping):
            raise UsageError("Give a list of texts or a frame, not one text or a dict.")
        if (top is not None and top < 1) or not 0 <= min_confidence <= 1:
            raise UsageError("--top must be at least 1, and --min-confidence from 0 to 1.")
        whole, file = self._counted(documents), self._file
        if not len(whole):
            return []
        calibration = file.calibration
        answer, chances, rest = with_confidences(self._answer, whole, file.vocabulary, calibration)
        nodes = answer.ranking.nodes.copy()
        given = (nodes >= 0) & (np.arange(nodes.shape[1]) < (top or 1))
        if isinstance(calibration, SetCalibration):
            given = given if top else calibration.chosen(answer, chances)
            given &= chances >= min_confidence
        elif min_confidence:
            safer = calibration.backed_off(nodes, chances, rest, self.taxonomy, min_confidence)
            nodes[:, 0], chances[:, 0] = safer

        chosen = nodes[given].tolist()
        paths = {node: self.taxonomy.path(node) for node in set(chosen)}
        found = (
            Prediction(paths[node], chance if node >= 0 else None)
            for node, chance in zip(chosen, chances[given].tolist(), strict=True)
        )
        return [list(islice(found, size)) for size in given.sum(axis=1).tolist()]

    def _counted(self, documents: Any) -> Documents:
        if isinstance(documents, Documents):
            return documents
        if hasattr(documents, "columns"):
            _, batches = open_input(Table(documents), self.manifest)
            documents = (text for batch in batches for text in cast(list[str], batch.documents))
        cells = map(as_cell, documents)
        return count_terms([c if isinstance(c, str) else joined_text([c], [0]) for c in cells])[0]

    def _answer(self, known: Documents) -> Answer:
        with self._lock:
            return self._file.answer(known)
