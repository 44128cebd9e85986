"""The vectors that `blend` makes of documents and class names."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix, hstack

import hbench
from hbench import kernels


@hbench.storable("n-grams")
@dataclass(frozen=True)
class NGrams:
    size: int
    of_words: bool
    min_df: int
    weight: float
    reach: int | None = None
    """How many of a text's characters it reads."""


# Word pairs, runs of four characters, and the opening words, which often say what a thing is.
FOR_ONE_LABEL = (
    NGrams(2, True, 1, 0.6),
    NGrams(4, False, 2, 1.2),
    NGrams(1, True, 2, 0.6, reach=50),
)
# A set's labels are many and rare, and come from all over the text.
FOR_SETS = (NGrams(2, True, 2, 0.6), NGrams(4, False, 2, 1.2), NGrams(1, True, 2, 0.45, reach=50))
# A code book seldom has a text's very words, but often other forms of them.
FOR_CODE_BOOKS = (NGrams(4, False, 1, 2.0),)


@hbench.storable("lexical")
@dataclass
class Lexical:
    """TF-IDF of the terms and, given texts, of each kind of n-gram. Each is scaled by itself."""

    kinds: tuple[NGrams, ...] = FOR_ONE_LABEL
    grams: list[kernels.Grams] = hbench.state()
    weightings: list[kernels.TfIdf] = hbench.state()

    def fit(self, documents: hbench.Documents) -> csr_matrix:
        self.grams, counts = [], [documents.counts]
        for kind, texts in self._texts(documents):
            grams, counted = kernels.Grams.fit(
                texts, kind.size, of_words=kind.of_words, min_df=kind.min_df
            )
            self.grams.append(grams)
            counts.append(counted)
        self.weightings = list(map(kernels.TfIdf.fit, counts))
        return self._joined(counts)

    def transform(self, documents: hbench.Documents) -> csr_matrix:
        pairs = zip(self.grams, self._texts(documents), strict=False)
        return self._joined([documents.counts, *(grams(texts) for grams, (_, texts) in pairs)])

    def _texts(self, documents: hbench.Documents) -> list[tuple[NGrams, list[str]]]:
        if documents.texts is None:
            return []
        texts = [t if t.isascii() else " ".join(hbench.tokenize(t)) for t in documents.texts]
        return [(kind, [text[: kind.reach] for text in texts]) for kind in self.kinds]

    def _joined(self, counts: Sequence[csr_matrix]) -> csr_matrix:
        parts = [weigh(each) for weigh, each in zip(self.weightings, counts, strict=True)]
        weights = np.array([1, *(kind.weight for kind in self.kinds)][: len(parts)], np.float32)
        for part, weight in zip(parts, weights / np.linalg.norm(weights), strict=True):
            part.data *= weight
        return hstack(parts, format="csr") if len(parts) > 1 else parts[0]


@hbench.storable("semantic")
@dataclass
class Semantic:
    """A vectoriser's output, made fit for cosines."""

    vectorize: hbench.Vectorizer
    centre: hbench.Floats | None = hbench.state()

    def fit(self, documents: hbench.Documents) -> hbench.Vectors:
        vectors = self.vectorize.transform(documents)
        self.centre = vectors.mean(axis=0) if isinstance(vectors, np.ndarray) else None
        return self._standard(vectors)

    def transform(self, documents: hbench.Documents) -> hbench.Vectors:
        return self._standard(self.vectorize.transform(documents))

    def _standard(self, vectors: hbench.Vectors) -> hbench.Vectors:
        return abs(vectors) if self.centre is None else kernels.unit_rows(vectors - self.centre)
