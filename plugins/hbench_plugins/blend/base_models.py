"""The models over one kind of vector, which propose candidate classes and give their features."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_matrix

import hbench
from hbench import kernels
from hbench_plugins.strategies.decomposition import Decomposition
from hbench_plugins.strategies.learners.linear import LinearLearner, LinearModel
from hbench_plugins.strategies.tree import Tree

_TOP_DOWN = LinearLearner(epochs=4, prune=0.02, shortlist=16)
_FLAT = LinearLearner(bias=-1.25, bias_freedom=0, epochs=4, prune=0.04, shortlist=16)
_TOP_DOWN_FOR_SETS = LinearLearner(C=0.8, balance=0.2, epochs=3, prune=0.05, shortlist=10)
_FLAT_FOR_SETS = LinearLearner(C=0.8, balance=0.2, epochs=3, prune=0.05, shortlist=16)
_EFFORT = 4000
_CENTROIDS = ("centroid", "parent", "grandparent")


class Proposals(NamedTuple):
    """The classes that the searches find for some documents, and the scores of two of them."""

    classes: np.ndarray
    beam: hbench.Ranking
    neighbours: hbench.Ranking
    """Their rows and cosines."""


@hbench.storable("base-models")
@dataclass(frozen=True)
class BaseModels:
    """An array that is indexed by class, branch or document has a last entry for padding."""

    descent: kernels.Descent
    contested: hbench.Flags
    top_down: LinearModel
    flat: LinearModel
    flat_branch: hbench.Ids
    index: kernels.Index | kernels.DenseIndex
    labels: hbench.Nodes | hbench.Sparse
    group: hbench.Nodes
    sizes: hbench.Floats
    centroids: list[kernels.Linear]
    names: kernels.Linear
    by_name: kernels.Shortlist | None = field(default=None, kw_only=True)
    """Finds `named` classes by their titles and descriptions, which documents would crowd out."""
    named: int = field(default=4, kw_only=True)

    beam: int = 8
    neighbours: int = 20
    proposing_neighbours: int = 6
    beam_scale: float = 4.0
    off_beam_penalty: float = 1.0
    """How far a candidate that the beam missed lies behind the last that it found."""
    route_sharpness: float = 3.0
    vote_power: int = 3
    cosine_floor: float = 0.02

    @classmethod
    def fit(
        cls,
        vectors: hbench.Vectors,
        labels: hbench.Labels,
        names: hbench.Vectors,
        task: hbench.Task,
        by_name: kernels.Shortlist | None,
    ) -> Self:
        taxonomy, dense = task.taxonomy, isinstance(vectors, np.ndarray)
        tree, flat = Tree.over(taxonomy, labels), Tree.flat(taxonomy, labels)
        group, sets = kernels.groups_above(taxonomy), hbench.are_sets(labels)

        def centroids(via: np.ndarray | None) -> kernels.Linear:
            members = kernels.members_of(labels, len(taxonomy), via)
            if dense:
                return kernels.Linear(kernels.unit_rows(members @ vectors))
            return kernels.Linear(kernels.sum_rows(members, vectors, scaling=1))

        return cls(
            descent=tree.descent,
            contested=np.append(tree.contested(), False),
            top_down=(_TOP_DOWN_FOR_SETS if sets else _TOP_DOWN).fit(
                vectors, Decomposition.of(tree, labels, tree.parents, tree.parents), task
            ),
            flat=(_FLAT_FOR_SETS if sets else _FLAT).fit(
                vectors, Decomposition.of(flat, labels), task
            ),
            flat_branch=np.append(flat.descent.routes[:, 0], -1),
            index=kernels.DenseIndex(vectors) if dense else kernels.Index.of(vectors, _EFFORT),
            labels=_padded(labels),
            group=group,
            sizes=np.log(hbench.class_sizes(labels, len(taxonomy) + 1) + 0.5),
            centroids=list(map(centroids, (None, group, group[group]))),
            names=kernels.Linear(names),
            by_name=by_name,
        )

    def check_state(self, nodes: int) -> None:
        if self.labels.shape not in ((len(self.index) + 1,), (len(self.index) + 1, nodes)):
            raise ValueError("each neighbour needs a label")
        if {len(self.flat_branch), len(self.group), len(self.sizes)} != {nodes + 1}:
            raise ValueError("each node needs a branch, a group and a size")

    def propose(self, vectors: hbench.Vectors) -> Proposals:
        rows, cosines = self.index.search(vectors, self.neighbours)
        neighbours = hbench.Ranking(rows, np.maximum(cosines, 0))
        sets = hbench.are_sets(self.labels)
        beam = self.descent.rank(vectors, self.top_down.scores, self.beam, sets)
        found = [beam.nodes, self.flat.shortlisted(vectors), self._proposed_by(neighbours)]
        if self.by_name:
            found.append(self.by_name(vectors, self.named))
        return Proposals(np.hstack(found), beam, neighbours)

    def _proposed_by(self, neighbours: hbench.Ranking) -> np.ndarray:
        """The nearest ones' classes or, of sets, the labels with the most votes."""
        if isinstance(self.labels, np.ndarray):
            return self.labels[neighbours.nodes[:, : self.proposing_neighbours]]
        rows, cosines = neighbours
        ends = np.arange(0, rows.size + 1, rows.shape[1])
        ballots = cosines.ravel() ** self.vote_power, np.arange(rows.size), ends
        votes = csr_matrix(ballots, (len(rows), rows.size)) @ self.labels[rows.ravel()]
        assert self.flat.candidates
        return kernels.best(
            votes.indices, votes.data, self.flat.candidates.depth, votes.indptr
        ).nodes

    def _cosines(self, neighbours: hbench.Ranking, candidates: np.ndarray) -> np.ndarray:
        """Shape (documents, candidates, neighbours): the cosine, where that one has that label."""
        rows, cosines = neighbours
        if isinstance(self.labels, np.ndarray):
            return _of_each(candidates, hbench.Ranking(self.labels[rows], cosines), 0)
        pairs, nodes = hbench.label_pairs(self.labels[rows.ravel()])
        documents, places = np.divmod(pairs, rows.shape[1])
        held = np.zeros((*candidates.shape, rows.shape[1]), np.float32)
        found, slots = slots_of(candidates, documents, nodes)
        held[documents[found], slots, places[found]] = cosines.ravel()[pairs[found]]
        return held

    def features(
        self, vectors: hbench.Vectors, proposals: Proposals, candidates: np.ndarray
    ) -> dict[str, np.ndarray]:
        """Each has a value in the place of each of `candidates`."""
        _, beam, neighbours = proposals
        last = np.where(beam.nodes < 0, 0, beam.scores).min(axis=1, keepdims=True)
        in_beam = _of_each(candidates, beam, last - self.off_beam_penalty).max(axis=2)
        steps = np.where(candidates[:, :, None] < 0, -1, self.descent.routes[candidates])
        margins = self.top_down.margins(vectors, np.where(self.contested[steps], steps, -1))
        losses = np.logaddexp(0, -self.route_sharpness * margins) * self.contested[steps]
        cosines = self._cosines(neighbours, candidates)
        votes = (cosines**self.vote_power).sum(axis=2)
        features = {
            "beam": in_beam / self.beam_scale,
            "route": -losses.sum(axis=2) / self.route_sharpness,
            "svm": self.flat.margins(vectors, self.flat_branch[candidates]),
            "nearest": self._scaled(cosines.max(axis=2), vectors),
            "votes": votes / (votes.sum(axis=1, keepdims=True) + 1e-9),
            "name": self.names.scores(vectors, candidates),
            "parent's name": self.names.scores(vectors, self.group[candidates]),
            "name covered": _covered(self.names, vectors, candidates),
            "size": self.sizes[candidates],
        }
        nodes = candidates
        for key, centroids in zip(_CENTROIDS, self.centroids, strict=True):
            features[key] = self._scaled(centroids.scores(vectors, nodes), vectors)
            nodes = self.group[nodes]
        return features

    def _scaled(self, cosines: np.ndarray, vectors: hbench.Vectors) -> np.ndarray:
        """A long text has small cosines with short ones, so sparse ones are taken as ratios."""
        if isinstance(vectors, np.ndarray):
            return cosines
        return np.asarray(cosines / (cosines.max(axis=1, keepdims=True) + self.cosine_floor))


def candidate_features(
    base_models: Sequence[BaseModels], vectors: Sequence[hbench.Vectors], names: Sequence[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Each document's candidates, highest id first, and the named features of each set of models.

    `vectors` has the documents as each set sees them.
    """
    sets = [(each, own, each.propose(own)) for each, own in zip(base_models, vectors, strict=True)]
    proposed = np.hstack([proposals.classes for _, _, proposals in sets])
    candidates = kernels.distinct(proposed.astype(np.int32))
    candidates = -np.sort(-candidates)[:, : (candidates >= 0).sum(axis=1).max()]
    tables = (each.features(own, proposals, candidates) for each, own, proposals in sets)
    columns = [table[name] for table in tables for name in names]
    return candidates, np.stack(columns, axis=2, dtype="f4")


def _padded(labels: hbench.Labels) -> hbench.Labels:
    if isinstance(labels, np.ndarray):
        return np.append(labels, -1)
    return hbench.joined_labels([labels, csr_matrix((1, labels.shape[1]), dtype=np.float32)])


def slots_of(
    candidates: np.ndarray, documents: np.ndarray, nodes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Whether each node is among its document's `candidates`, and the places of those that are."""
    # Each row descends, so these keys ascend throughout.
    keys = ((np.arange(len(candidates))[:, None] << 32) - candidates).ravel()
    wanted = (documents.astype(np.int64) << 32) - nodes
    places = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    found = keys[places] == wanted
    return found, places[found] % candidates.shape[1]


def _of_each(
    classes: np.ndarray, ranking: hbench.Ranking, absent: np.ndarray | float
) -> np.ndarray:
    """Shape (documents, classes, places): the ranking's score where that place holds that class."""
    same = (classes[:, :, None] == ranking.nodes[:, None]) & (classes[:, :, None] >= 0)
    return np.where(same, ranking.scores[:, None], np.asarray(absent, np.float32)[..., None])


def _covered(names: kernels.Linear, vectors: hbench.Vectors, classes: np.ndarray) -> np.ndarray:
    """How much of each class's name is in the document, however much else is."""
    if isinstance(vectors, np.ndarray):
        return np.zeros(classes.shape, np.float32)
    present = csr_matrix(
        (np.ones_like(vectors.data), vectors.indices, vectors.indptr), vectors.shape
    )
    weights: csr_matrix = names.weights
    squares = csr_matrix((weights.data**2, weights.indices, weights.indptr), weights.shape)
    return kernels.Linear(squares).scores(present, classes)
