"""How much of a text a model knows.

A method drops unknown words and scales up the rest, so its scores can be as high for one stray word
as for a whole document. Held-out documents are too alike to teach a calibration that.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_matrix

from hbench.contract import Documents
from hbench.models.features import check_range

_UNUSUAL_SHARE = 0.01
_ENOUGH_EVIDENCE = 0.5
_DECIMALS = 4


class Knowledge(NamedTuple):
    """For each document."""

    evidence: np.ndarray
    """The sum of its known terms' specificity."""
    coverage: np.ndarray
    """The share of its distinct terms that are known."""

    @classmethod
    def of(cls, whole: Documents, known: Documents, specificity: np.ndarray) -> Self:
        """`known` is `whole` over the training vocabulary."""
        terms = known.counts.getnnz(axis=1)
        rows = np.repeat(np.arange(len(known)), terms)
        evidence = np.bincount(rows, specificity[known.counts.indices], len(known))
        return cls(evidence, terms / np.maximum(whole.counts.getnnz(axis=1), 1))


@dataclass(frozen=True)
class Familiarity:
    """From 1 for a document like the held-out ones, down to 0 for one without a known term."""

    specificity: list[float]
    """For each term of the vocabulary. See `term_specificity`."""
    shares: list[float]
    """For each node, its share of the training documents."""
    usual_evidence: float
    usual_coverage: float
    nonsense_confidence: float
    """What the method's scores for made-up words seldom exceed."""
    coverage_power: float = 2.0

    def __post_init__(self) -> None:
        for name in ("specificity", "shares", "nonsense_confidence"):
            check_range(name, getattr(self, name), 0, 1)
        for name in ("usual_evidence", "usual_coverage", "coverage_power"):
            check_range(name, getattr(self, name), np.finfo(float).tiny)

    @classmethod
    def fit(
        cls, held_out: Knowledge, specificity: np.ndarray, sizes: np.ndarray, nonsense: float
    ) -> Self:
        """Only documents that are less known than nearly all the held-out ones lose confidence."""
        some = held_out.coverage > 0
        evidence, coverage = (
            float(np.quantile(each[some], _UNUSUAL_SHARE)) if some.any() else 1.0
            for each in held_out
        )
        shares = (sizes / sizes.sum()).tolist()
        return cls(
            specificity.tolist(), shares, min(evidence, _ENOUGH_EVIDENCE), coverage, nonsense
        )

    def of(self, whole: Documents, known: Documents) -> np.ndarray:
        evidence, coverage = Knowledge.of(whole, known, self._specificity)
        covered = np.minimum(coverage / self.usual_coverage, 1) ** self.coverage_power
        return np.asarray(np.minimum(evidence / self.usual_evidence, 1) * covered)

    def discounted(
        self, nodes: np.ndarray, chances: np.ndarray, familiar: np.ndarray
    ) -> np.ndarray:
        """Chances fall to no more than the classes' shares, and keep their order."""
        blind = np.minimum.accumulate(np.minimum(chances, self._shares[nodes]), axis=1)
        return np.asarray(familiar[:, None] * chances + (1 - familiar[:, None]) * blind)

    @cached_property
    def _specificity(self) -> np.ndarray:
        return np.array(self.specificity)

    @cached_property
    def _shares(self) -> np.ndarray:
        return np.array(self.shares)


def term_specificity(counts: csr_matrix, members: csr_matrix) -> np.ndarray:
    """For each term, how often two documents that have it share a class, beyond chance.

    `members` has shape (documents, nodes). The result is near 0 for "is" and never quite 0.
    """
    by_class = members.T.tocsr().astype(float) @ (counts != 0)
    sizes = np.asarray(members.sum(axis=0), float).ravel()
    chance = sizes @ (sizes - 1) / max(sizes.sum() * (sizes.sum() - 1), 1)
    documents, squares = (
        np.asarray(each.sum(axis=0)).ravel() for each in (by_class, by_class.power(2))
    )
    agreement = (squares - documents) / np.maximum(documents * (documents - 1), 1)
    seen = np.maximum(agreement - chance, 0) / ((1 - chance) or 1)
    # A rare term has few pairs or none, and leans on what terms of two documents show.
    rare = (seen[documents == 2].sum() + 0.5) / ((documents == 2).sum() + 1)
    specificity = (seen * np.maximum(documents - 1, 0) + rare) / np.maximum(documents, 1)
    return np.asarray(np.clip(specificity.round(_DECIMALS), 10.0**-_DECIMALS, 1))
