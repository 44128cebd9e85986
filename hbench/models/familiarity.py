"""How much of a text a model knows.

A method drops unknown words and scales up the rest, so its scores can be as high for one stray word
as for a whole document. Held-out documents are too alike to teach a calibration that.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_matrix

from hbench.contract import Documents, Task
from hbench.labels import class_sizes
from hbench.matrices import row_sizes
from hbench.models.features import check_range
from hbench.taxonomy import Taxonomy
from hbench.text.counts import document_frequency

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
        terms = row_sizes(known.counts)
        rows = np.arange(len(terms)).repeat(terms)
        evidence = np.bincount(rows, specificity[known.counts.indices], len(terms))
        return cls(evidence, terms / np.maximum(row_sizes(whole.counts.tocsr()), 1))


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
        cls, held_out: Knowledge, specificity: np.ndarray, shares: np.ndarray, nonsense: float
    ) -> Self:
        """Only documents that are less known than nearly all the held-out ones lose confidence."""
        some = held_out.coverage > 0
        evidence, coverage = (
            float(np.quantile(each[some], _UNUSUAL_SHARE)) if some.any() else 1.0
            for each in held_out
        )
        return cls(
            specificity.tolist(),
            shares.tolist(),
            min(evidence, _ENOUGH_EVIDENCE),
            coverage,
            nonsense,
        )

    def validate(self, taxonomy: Taxonomy, terms: int) -> None:
        if (len(self.shares), len(self.specificity)) != (len(taxonomy), terms):
            raise ValueError("the calibration is for another taxonomy or vocabulary")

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


def class_shares(task: Task) -> np.ndarray:
    """The share of the documents that have each node. Without any, the leaves share equally."""
    tree, documents = task.taxonomy, len(task.documents)
    labels = task.labels if documents else tree.leaves
    return class_sizes(labels, len(tree)) / (documents or len(labels))


def term_specificity(task: Task) -> np.ndarray:
    """For each term, how often two documents that have it share a label, beyond chance.

    It is near 0 for "is", and never quite 0.
    """
    members, present = task.label_matrix.astype(float), task.documents.counts != 0
    labels_each = members.nnz / members.shape[0] if members.nnz else 1

    def agreement(by_class: csr_matrix, documents: np.ndarray) -> np.ndarray:
        pairs = np.asarray((by_class.power(2) - by_class).sum(axis=0)).ravel()
        return np.asarray(pairs / np.maximum(documents * (documents - 1), 1) / labels_each)

    documents = document_frequency(present)
    [chance] = agreement(csr_matrix(members.sum(axis=0).T), np.array(members.shape[0]))
    seen = np.maximum(agreement(members.T.tocsr() @ present, documents) - chance, 0)
    seen /= (1 - chance) or 1
    # A rare term has few pairs or none, and leans on what terms of two documents show.
    rare = (seen[documents == 2].sum() + 0.5) / ((documents == 2).sum() + 1)
    uses = np.where(documents, documents, document_frequency(task.descriptions.counts))
    specificity = (seen * np.maximum(documents - 1, 0) + rare) / np.maximum(uses, 1)
    return np.asarray(np.clip(specificity.round(_DECIMALS), 10.0**-_DECIMALS, 1))
