"""Sets of labels: each candidate's log-odds of being one, by logistic regression."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_matrix, diags
from scipy.special import expit

import hbench
from hbench import kernels
from hbench_plugins.blend.base_models import slots_of

_SMOOTHING = 3
"""Documents added to each class, so that one shared document is weak evidence."""
_PULL_PER_CANDIDATE = 1 / 30


@hbench.storable("label-context")
@dataclass(frozen=True)
class Context:
    """Adds to the base models' features how a candidate stands among a document's others."""

    together: hbench.Sparse
    """The share of one label's documents that have another."""
    above: hbench.Sparse
    """Each node's parents and grandparents."""
    below: hbench.Sparse
    is_new: hbench.Flags
    """For each node, and then padding: whether the base models have no example of it."""

    likeliest: int = 5
    sharpness: float = 2.0
    new_margin: float = -1.0
    new_route: float = -2.0
    """These two stand in for the SVMs that a new class lacks."""
    route_curve: float = 3.0
    cover_power: int = 4
    least_together: float = 0.01

    @classmethod
    def fit(cls, labels: csr_matrix, taxonomy: hbench.Taxonomy) -> Self:
        sizes = hbench.class_sizes(labels, len(taxonomy))
        together = diags(1 / (sizes + _SMOOTHING)) @ (labels.T @ labels - diags(sizes * 1.0))
        parents = taxonomy.parent_matrix
        above = parents + parents @ parents
        together, above, below = (
            csr_matrix(each, dtype=np.float32) for each in (together, above, above.T)
        )
        return cls(together, above, below, is_new=np.append(sizes == 0, True))

    def check_state(self, nodes: int) -> None:
        shapes = {each.shape for each in (self.together, self.above, self.below)}
        if shapes != {(nodes, nodes)} or len(self.is_new) != nodes + 1:
            raise ValueError("each node needs its related labels")
        if not 0 < self.likeliest <= kernels.RANKED:
            raise ValueError(f"likeliest must be from 1 to {kernels.RANKED}")

    def features(
        self, candidates: np.ndarray, base: np.ndarray, names: Sequence[str]
    ) -> np.ndarray:
        """Shape (real candidates, features). The first is a rough log-odds that needs no weights.

        `base` has the named features of each set of base models.
        """
        real, new = candidates >= 0, self.is_new[candidates]
        tables = np.split(np.moveaxis(base, 2, 0), base.shape[2] // len(names))
        columns, rough = [], np.zeros(candidates.shape, np.float32)
        for table in tables:
            own = dict(zip(names, table, strict=True))
            svm = own["svm"] = np.where(new, self.new_margin, own["svm"])
            route = own["route"] = np.where(new, self.new_route, own["route"])
            votes = np.sqrt(own["votes"])
            rough += self.sharpness * (svm + route + votes) / len(tables)
            # Curves, where a feature tells most at one end of its range.
            columns += [*own.values(), np.maximum(svm, 0), np.exp(self.route_curve * route), votes]
            columns += [own["name covered"] ** self.cover_power]
        chances = expit(rough) * ~new
        total = chances.sum(axis=1, keepdims=True) + 1e-6
        together, above, below = self._support(candidates, chances)
        columns += [chances, chances / total, np.log(total), new]
        columns += [together, np.log(together + self.least_together), above, below]
        flat = np.array([np.broadcast_to(each, real.shape)[real] for each in columns], np.float32)
        # A large class is best told by its SVMs and a small one by its name, so each weight may
        # change with the class's size.
        return np.vstack([rough[real], flat, flat * own["size"][real]]).T

    def _support(self, candidates: np.ndarray, chances: np.ndarray) -> list[np.ndarray]:
        """From the likeliest labels that go with each candidate, lie above it and lie below it."""
        nodes, weights = kernels.best(candidates, chances, self.likeliest)
        ends = np.append(0, (nodes >= 0).sum(axis=1).cumsum())
        shape = len(nodes), self.above.shape[0]
        likely = csr_matrix((weights[nodes >= 0], nodes[nodes >= 0], ends), shape)
        tables = []
        for relation in (self.together, self.below, self.above):
            sums, table = (likely @ relation).tocoo(), np.zeros(candidates.shape, np.float32)
            found, slots = slots_of(candidates, sums.row, sums.col)
            table[sums.row[found], slots] = sums.data[found]
            tables.append(table)
        return tables


@hbench.storable("label-odds")
@dataclass(frozen=True)
class LabelOdds:
    context: Context
    logistic: hbench.Floats | None
    """A weight for each feature, and then a bias. Without them, the rough log-odds serve."""

    def suits(self, names: Sequence[str], representations: int) -> bool:
        """Whether there is a weight for each feature that these base features give."""
        base = np.zeros((1, 1, representations * len(names)), np.float32)
        count = self.context.features(np.zeros((1, 1), np.int32), base, names).shape[1]
        return self.logistic is None or len(self.logistic) == count + 1

    def scores(self, candidates: np.ndarray, base: np.ndarray, names: Sequence[str]) -> np.ndarray:
        features = self.context.features(candidates, base, names)
        scores = np.zeros(candidates.shape)
        scores[candidates >= 0] = features[:, 0]
        if self.logistic is not None:
            shift = np.einsum("cf,f->c", features, self.logistic[:-1]) + self.logistic[-1]
            scores[candidates >= 0] += shift
        return scores


def learned_logistic(features: np.ndarray, right: np.ndarray, pull: float) -> np.ndarray:
    """Weights and a bias that correct the first feature, with a ridge towards no correction."""
    from scipy.optimize import minimize  # Slow to import, and predicting does not need it.

    means, spreads = features.mean(axis=0, dtype=float), features.std(axis=0, dtype=float) + 1e-3
    standard = np.column_stack([(features - means) / spreads, np.ones(len(features))])
    ridge = pull * _PULL_PER_CANDIDATE

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = features[:, 0] + standard @ weights
        total = np.logaddexp(0, logits).sum() - logits[right].sum() + ridge * weights @ weights / 2
        return total, (expit(logits) - right) @ standard + ridge * weights

    def curvature(weights: np.ndarray) -> np.ndarray:
        chances = expit(features[:, 0] + standard @ weights)
        scaled = standard * np.sqrt(chances * (1 - chances))[:, None]
        return np.asarray(scaled.T @ scaled + ridge * np.eye(len(weights)))

    start = np.zeros(standard.shape[1])
    found = minimize(loss, start, method="trust-exact", jac=True, hess=curvature, tol=0.1).x
    weights = found[:-1] / spreads
    return np.append(weights, found[-1] - means @ weights).astype(np.float32)
