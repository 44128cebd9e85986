"""A method's answers to documents, with confidences that heed how much of each it knows."""

from collections.abc import Callable, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from hbench.contract import Documents
from hbench.matrices import row_sizes
from hbench.models.answers import Answer
from hbench.models.calibration import Calibration, SetCalibration
from hbench.text.counts import Vocabulary, count_terms

Respond = Callable[[Documents], Answer]


class Confident(NamedTuple):
    answer: Answer
    chances: np.ndarray
    """For each ranked node."""
    rest: np.ndarray
    """As `Calibration.backed_off` takes it."""


def with_confidences(
    respond: Respond,
    whole: Documents,
    vocabulary: Vocabulary,
    calibration: Calibration | SetCalibration,
) -> Confident:
    """`whole` has all its terms, and `respond` is given those of `vocabulary`."""
    known = vocabulary.recount(whole)
    answer = respond(known)
    nodes, chances = answer.ranking.nodes, calibration.chances(answer.ranking)
    rest = 1 - chances.sum(axis=1)
    if (familiarity := calibration.familiarity) is None:
        return Confident(answer, chances, rest)

    familiar = familiarity.of(whole, known)
    if not len(rows := (familiar < 1).nonzero()[0]):
        return Confident(answer, chances, rest)
    # Stems, runs of characters and encoders read words that the vocabulary lacks. Only the method
    # can say how well, so it is asked whether those words alone lead it to the same answer.
    if known.texts is not None:
        texts = _unknown_words([known.texts[row] for row in rows.tolist()], vocabulary)
        support = _chances_of(nodes[rows, 0], texts, respond, vocabulary, calibration)
        support[support < familiarity.nonsense_confidence] = 0
        supported = support / np.maximum(chances[rows, 0], np.finfo(float).tiny)
        familiar[rows] = np.clip(supported, familiar[rows], 1)
    return Confident(answer, familiarity.discounted(nodes, chances, familiar), rest * familiar)


def _unknown_words(texts: Sequence[str], vocabulary: Vocabulary) -> list[str]:
    """Each text without the words that the vocabulary has."""
    words = list({word for text in texts for word in text.split()})
    [whole] = count_terms(words)
    lost = row_sizes(whole.counts) > row_sizes(vocabulary.recount(whole).counts)
    unknown = set(compress(words, lost))
    return [" ".join(word for word in text.split() if word in unknown) for text in texts]


def _chances_of(
    wanted: np.ndarray,
    texts: Sequence[str],
    respond: Respond,
    vocabulary: Vocabulary,
    calibration: Calibration | SetCalibration,
) -> np.ndarray:
    """A node's chance for each text of unknown words; 0 where it is answered as an empty one is."""
    found, rows = np.zeros(len(texts)), np.flatnonzero(list(map(bool, texts)))
    if not len(rows):
        return found
    counts = csr_matrix((len(rows) + 1, len(vocabulary.terms)), dtype=np.float32)
    documents = Documents(counts, vocabulary.terms, [*filter(None, texts), ""])
    nodes, scores = ranking = respond(documents).ranking
    alike = (nodes == nodes[-1]) & ((nodes < 0) | np.isclose(scores, scores[-1]))
    chances = (calibration.chances(ranking) * ~alike.all(axis=1, keepdims=True))[:-1]
    found[rows] = (chances * (nodes[:-1] == wanted[rows, None])).sum(axis=1)
    return found
