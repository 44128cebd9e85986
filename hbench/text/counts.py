"""Term counts over a vocabulary that only training data decides."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from itertools import count

import numpy as np
from scipy.sparse import csr_matrix

from hbench.contract import Documents
from hbench.text.tokens import tokenize


def count_terms(*collections: Sequence[str]) -> list[Documents]:
    """Count each collection of texts, over one vocabulary of all their terms."""
    columns: defaultdict[str, int] = defaultdict(count().__next__)
    matrices = []
    for texts in collections:
        terms, ends = array("i"), [0]
        for text in texts:
            terms.extend(map(columns.__getitem__, tokenize(text)))
            ends.append(len(terms))
        ones = np.ones(len(terms), np.float32)
        counts = csr_matrix((ones, np.asarray(terms), ends), shape=(len(texts), len(columns)))
        counts.sum_duplicates()
        matrices.append(counts)
    vocabulary = list(columns)
    for counts in matrices:
        counts.resize(counts.shape[0], len(vocabulary))
    return [
        Documents(counts, vocabulary, texts)
        for counts, texts in zip(matrices, collections, strict=True)
    ]


def keep_training_terms(training: Sequence[Documents], *others: Documents) -> list[Documents]:
    """Cut a shared vocabulary down to the terms in `training`, commonest first.

    That order keeps the weights which every document touches close together in memory.
    """
    terms = training[0].vocabulary
    frequency = np.sum([part.counts.getnnz(axis=0) for part in training], axis=0)
    alphabetical = np.array(sorted(np.flatnonzero(frequency).tolist(), key=terms.__getitem__), int)
    kept = alphabetical[np.argsort(-frequency[alphabetical], kind="stable")]
    vocabulary = [terms[column] for column in kept.tolist()]

    def narrowed(part: Documents) -> Documents:
        counts = csr_matrix(part.counts[:, kept], dtype=np.float32)
        counts.sort_indices()
        return Documents(counts, vocabulary, part.texts)

    return [narrowed(part) for part in (*training, *others)]
