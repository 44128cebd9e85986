"""The default learner, on hbench's own solvers."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix, diags

import hbench
from hbench import kernels
from hbench.kernels import shuffled_epochs, train_crammer_singer
from hbench_plugins.strategies.decomposition import Decomposition

MARGIN_SHARPNESS = 4.0
"""Turns an SVM's margins into logits."""


@dataclass(frozen=True)
class LinearLearner:
    """One-vs-rest linear SVMs; under `global`, a hierarchical multi-class SVM.

    A model with very many negatives for each positive is shown only the hard ones: the documents
    that have the branch on the way to one of the `shortlist` classes that they most resemble.
    Without a tree to descend, or among thousands of siblings, answers are sought among those
    classes too. None is exact, and slow.
    Embeddings are centred and scaled to unit length, and their weights are not pruned.
    """

    C: float = 1.0
    balance: float = 0.5
    bias: float = -1.0
    bias_freedom: float = 0.3
    epochs: int = 5
    prune: float = 0.05
    shortlist: int | None = 24

    def fit(
        self, vectors: hbench.Vectors, decomposition: Decomposition, task: hbench.Task
    ) -> "LinearModel":
        centre = vectors.mean(axis=0) if isinstance(vectors, np.ndarray) else None
        vectors, prune = _standard(vectors, centre), self.prune if centre is None else 0
        labels, crowded = decomposition.labels, self._crowded(decomposition)
        direct = decomposition.joint or decomposition.tree.is_flat
        descent, candidates, rivals = decomposition.tree.descent, None, None
        if direct or crowded.any():
            candidates = kernels.Shortlist.fit(_searchable(vectors), labels, task.depth)
            rivals = candidates(_searchable(vectors), self.shortlist)
        if decomposition.joint:
            assert rivals is not None
            examples = self._once_for_each_label(vectors, labels, rivals)
            order = shuffled_epochs(len(examples[1]), self.epochs, task.seed)
            weights = train_crammer_singer(
                *examples, order, C=self.C, prune=prune / 5, routes=descent.routes
            )
        else:
            pools, pool_of = decomposition.pools, decomposition.pool_of
            if rivals is not None and crowded.any():
                pools, pool_of = kernels.hard_negatives(
                    descent, decomposition.members, pools, pool_of, crowded, rivals
                )
            asked = (decomposition.model_of >= 0) & decomposition.tree.contested()
            weights = kernels.train_svms(
                vectors,
                _rows(decomposition.members, asked),
                pools,
                pool_of,
                C=self.C,
                balance=self.balance,
                bias=self.bias,
                bias_freedom=self.bias_freedom,
                epochs=self.epochs,
                prune=prune,
                seed=task.seed,
                progress=task.progress,
            )
        searched = direct or descent.crowded.any()
        return LinearModel(
            weights, centre, candidates if searched else None, self.shortlist, direct=direct
        )

    def _once_for_each_label(
        self, vectors: hbench.Vectors, labels: hbench.Labels, rivals: np.ndarray
    ) -> tuple[hbench.Vectors, np.ndarray, np.ndarray]:
        """Each label of a set has to beat `shortlist` of the rivals that are not in the set.

        A document's labels share the rivals out among them, which keeps a step's cost as it is.
        """
        if isinstance(labels, np.ndarray):
            return vectors, labels, rivals
        wrong = np.where(kernels.are_labels(labels, rivals), -1, rivals)
        documents, nodes = hbench.label_pairs(labels)
        width = wrong.shape[1]
        size = min(self.shortlist or width, width)
        turns = np.arange(len(nodes)) - labels.indptr[documents]
        columns = (turns[:, None] + np.arange(size) * width // size) % width
        return vectors[documents], nodes, wrong[documents[:, None], columns]

    def _crowded(self, decomposition: Decomposition) -> np.ndarray:
        """Whether each branch's model has too many negatives to look at them all."""
        model = decomposition.model_of + 1
        shown = np.bincount(model, np.diff(decomposition.pools.indptr)[decomposition.pool_of])
        right = np.bincount(model, np.diff(decomposition.members.indptr))
        crowded = (shown > kernels.AFFORDABLE_RIVALRY * right)[model] & (model > 0)
        return crowded & (self.shortlist is not None)


@hbench.storable("linear-model")
@dataclass(frozen=True)
class LinearModel:
    weights: kernels.Linear
    centre: hbench.Floats | None
    candidates: kernels.Shortlist | None
    """Set where answers are sought among them."""
    shortlist: int | None
    sharpness: float = MARGIN_SHARPNESS
    direct: bool = True
    """Whether the candidates compete by the sum of their routes' scores, with no descent."""

    def scores(
        self, vectors: hbench.Vectors, branches: np.ndarray, documents: np.ndarray
    ) -> np.ndarray:
        vectors = _standard(vectors, self.centre)
        return self.sharpness * self.weights.scores(vectors, branches, documents)

    def margins(self, vectors: hbench.Vectors, branches: np.ndarray) -> np.ndarray:
        """`branches` has any shape whose first axis is the documents."""
        rows = branches.reshape(len(branches), -1)
        return self.weights.scores(_standard(vectors, self.centre), rows).reshape(branches.shape)

    def shortlisted(self, vectors: hbench.Vectors) -> np.ndarray:
        assert self.candidates
        return self.candidates(_searchable(_standard(vectors, self.centre)), self.shortlist)

    def rank(self, vectors: hbench.Vectors, routes: np.ndarray) -> hbench.Ranking:
        assert self.candidates
        places = kernels.places(self.candidates.depth, len(self.candidates.classes))

        def rank_batch(batch: hbench.Vectors) -> hbench.Ranking:
            nodes = self.shortlisted(batch)
            steps = np.where(nodes[:, :, None] < 0, -1, routes[nodes])
            return kernels.best(nodes, self.margins(batch, steps).sum(axis=2), places)

        width = self.candidates.width(self.shortlist) * routes.shape[1]
        return kernels.in_batches(vectors, width, rank_batch)


def _standard(vectors: hbench.Vectors, centre: np.ndarray | None) -> hbench.Vectors:
    return vectors if centre is None else kernels.unit_rows(vectors - centre)


def _searchable(vectors: hbench.Vectors) -> hbench.Vectors:
    """An inverted index takes no negative values, which a hashing vectoriser gives."""
    signed = not isinstance(vectors, np.ndarray) and vectors.data.min(initial=0) < 0
    return abs(vectors) if signed else vectors


def _rows(matrix: csr_matrix, kept: np.ndarray) -> csr_matrix:
    """The other rows emptied."""
    return diags(kept, dtype=np.float32, format="csr") @ matrix
