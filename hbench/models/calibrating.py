"""Learning a calibration from a method's answers on documents that it was not trained on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import minimize

from hbench.contract import Ranking, Task
from hbench.discovery.parameters import Thresholds
from hbench.labels import Labels, are_sets, joined_labels, label_matrix
from hbench.metrics import Metrics, evaluate
from hbench.models.answers import Answer
from hbench.models.calibration import Calibration, SetCalibration, log_odds, softmax
from hbench.models.curve import fit_curve
from hbench.models.cut import Cut
from hbench.models.familiarity import Familiarity, Knowledge, class_shares, term_specificity
from hbench.models.features import FEATURES, score_scale
from hbench.taxonomy import Taxonomy
from hbench.text.tokens import tokenize

_RIDGE = 0.1
_NONSENSE_TEXTS, _MOST_WORDS, _SHORTEST_WORD = 200, 8, 4
_NONSENSE_QUANTILE = 0.99
_NONSENSE_UNSEEN = 0.5  # Where none can be made, as in scripts whose every character is a term.


@dataclass(frozen=True)
class HeldOut:
    answer: Answer
    truth: Labels
    knowledge: Knowledge
    nonsense: Ranking
    """The answers to texts of made-up words."""

    @classmethod
    def of(cls, answer: Answer, truth: Labels, knowledge: Knowledge) -> Self:
        """The documents that `truth` labels are followed by those of `made_up_texts`."""
        evidence, coverage = knowledge
        real = np.arange(len(coverage)) < truth.shape[0]
        sizes = None if answer.sizes is None else answer.sizes[real]
        return cls(
            Answer(_rows(answer.ranking, real), sizes, answer.ranked),
            truth,
            Knowledge(evidence[real], coverage[real]),
            _rows(answer.ranking, ~real & (coverage == 0)),
        )

    @classmethod
    def joined(cls, folds: Sequence[Self]) -> Self:
        rankings, sizes, ranked = zip(*(fold.answer for fold in folds), strict=True)
        selects = all(each is not None for each in sizes)
        return cls(
            Answer(_stacked(rankings), np.concatenate(sizes) if selects else None, all(ranked)),
            joined_labels([fold.truth for fold in folds]),
            Knowledge(*np.hstack([fold.knowledge for fold in folds])),
            _stacked([fold.nonsense for fold in folds]),
        )

    def metrics(self, calibration: Calibration | SetCalibration, taxonomy: Taxonomy) -> Metrics:
        nodes = self.answer.ranking.nodes
        if isinstance(calibration, Calibration):
            return evaluate(taxonomy, self.truth, nodes[:, 0])
        chosen = label_matrix(np.where(calibration.chosen(self.answer), nodes, -1), len(taxonomy))
        return evaluate(taxonomy, self.truth, chosen, nodes if self.answer.ranked else None)


def made_up_texts(texts: Sequence[str]) -> list[str]:
    """Nonsense in the script of `texts`: a few of a text's words, with their letters shuffled."""
    rng = np.random.default_rng(0)

    def nonsense(text: str) -> str:
        words = [word for word in tokenize(text) if len(word) >= _SHORTEST_WORD]
        chosen = rng.permutation(words)[: rng.integers(_MOST_WORDS) + 1]
        return " ".join("".join(rng.permutation(list(word))) for word in chosen)

    sample = rng.permutation(len(texts))[:_NONSENSE_TEXTS]
    return list(filter(None, (nonsense(texts[row]) for row in sample)))


def calibrate(held: HeldOut, task: Task, thresholds: Thresholds) -> Calibration | SetCalibration:
    """For the model that is trained on `task`."""
    # Documents without a known term get their confidence from the classes' shares.
    known = held.knowledge.coverage > 0
    rows = known if known.any() else ~known
    ranking, truth = _rows(held.answer.ranking, rows), held.truth[rows]

    def familiarity(calibration: Calibration | Cut) -> Familiarity:
        # Rounded down, so that a method whose scores never vary reaches it.
        guesses = np.floor(calibration.chances(held.nonsense)[:, 0] * 1e4) / 1e4
        nonsense = np.quantile(guesses, _NONSENSE_QUANTILE) if len(guesses) else _NONSENSE_UNSEEN
        specificity, shares = term_specificity(task), class_shares(task)
        return Familiarity.fit(held.knowledge, specificity, shares, float(nonsense))

    if are_sets(truth):
        cut = Cut.fit(ranking, truth, thresholds, task.label_matrix)
        return SetCalibration(**vars(cut), familiarity=familiarity(cut))
    calibration = _of_one_label(ranking, truth, task.taxonomy)
    return replace(calibration, familiarity=familiarity(calibration))


def _of_one_label(ranking: Ranking, truth: np.ndarray, taxonomy: Taxonomy) -> Calibration:
    right = ranking.nodes == truth[:, None]
    right &= right.cumsum(axis=1) == 1
    # A method's next fit may shift all its scores, so their level is not relied on.
    scale = score_scale(ranking, relative=True)
    weights = _weights(scale.features(ranking), ranking.nodes, right)
    rescue = _rescue(ranking.nodes[:, 0], truth, ~right.any(axis=1), taxonomy)
    plain = Calibration(**vars(scale), weights=weights, rescue=rescue)
    return replace(plain, **fit_curve(log_odds(plain.chances(ranking)[:, 0]), right[:, 0]))


def _rows(ranking: Ranking, rows: np.ndarray) -> Ranking:
    return Ranking(ranking.nodes[rows], ranking.scores[rows])


def _stacked(rankings: Sequence[Ranking]) -> Ranking:
    """Fits may rank to different depths."""
    width = max(ranking.nodes.shape[1] for ranking in rankings)

    def padded(array: np.ndarray) -> np.ndarray:
        return np.pad(array, [(0, 0), (0, width - array.shape[1])], constant_values=-1)

    return Ranking(*(np.vstack(list(map(padded, each))) for each in zip(*rankings, strict=True)))


def _weights(features: np.ndarray, nodes: np.ndarray, right: np.ndarray) -> list[float]:
    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        chances = softmax(features @ weights, nodes)
        observed = np.where(right.any(1), (chances * right).sum(1), 1 - chances.sum(1))
        gradient = np.tensordot(chances - right, features, 2) + _RIDGE * weights
        total = -np.log(np.maximum(observed, 1e-300)).sum()
        return total + _RIDGE * weights @ weights / 2, gradient

    # Only the last weight may be negative, so a lower place never gets a higher confidence.
    bounds = [*[(0, None)] * (FEATURES - 1), (None, None)]
    return list(map(float, minimize(loss, np.zeros(FEATURES), jac=True, bounds=bounds).x))


def _rescue(
    best: np.ndarray, truth: np.ndarray, missed: np.ndarray, taxonomy: Taxonomy
) -> list[float]:
    shared = taxonomy.depth(taxonomy.lca(truth, best))[missed]
    return [float((shared > level).sum() / (missed.sum() + 1)) for level in range(taxonomy.height)]
