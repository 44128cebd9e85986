"""A saved model's answers, with their confidences."""

import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import NamedTuple

from hbench.contract import Documents
from hbench.errors import UsageError
from hbench.models.answers import as_ranking, checked_answer
from hbench.models.file import ModelFile
from hbench.text.counts import count_terms


class Prediction(NamedTuple):
    path: tuple[str, ...]
    """Empty if not even a top category is sure enough."""
    confidence: float | None


class Model:
    """A model that `hbench train` saved. Only with `trust` may loading it run code."""

    def __init__(self, path: str | os.PathLike[str], *, trust: bool = False) -> None:
        self._file = ModelFile(path, trust)
        self.manifest, self.taxonomy = self._file.manifest, self._file.taxonomy

    def predict(
        self, documents: Sequence[str] | Documents, *, top: int = 1, min_confidence: float = 0
    ) -> list[list[Prediction]]:
        """For each document, up to `top` predictions, best first.

        With `min_confidence`, the first backs off to its deepest ancestor that is that sure.
        """
        if isinstance(documents, str):
            raise UsageError("Give a list of texts, not one text.")
        if top < 1 or not 0 <= min_confidence <= 1:
            raise UsageError("--top must be at least 1, and --min-confidence from 0 to 1.")
        if not len(documents):
            return []
        counted = documents if isinstance(documents, Documents) else count_terms(list(documents))[0]
        with redirect_stdout(sys.stderr):
            answer = self._file.fitted.predict(self._file.vocabulary.recount(counted))
        ranking = as_ranking(checked_answer(answer, len(counted), len(self.taxonomy)))
        chances = self._file.calibration.chances(ranking)
        nodes = ranking.nodes.copy()
        if min_confidence:
            safer = self._file.calibration.backed_off(
                ranking, chances, self.taxonomy, min_confidence
            )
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
