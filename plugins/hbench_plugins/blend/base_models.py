"""The models over one kind of vector, which propose candidate classes and give their features."""

from collections.abc import Sequence
from dataclasses import dataclass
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
_EFFORT = 4000
_CENTROIDS = ("centroid", "parent", "grandparent")


class Proposals(NamedTuple):
    """The classes that each search finds for some documents."""

    beam: hbench.Ranking
    shortlist: np.ndarray
    neighbours: hbench.Ranking
    """Their classes and cosines."""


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
    labels: hbench.Nodes
    group: hbench.Nodes
    sizes: hbench.Floats
    centroids: list[kernels.Linear]
    names: kernels.Linear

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
        cls, vectors: hbench.Vectors, labels: np.ndarray, names: hbench.Vectors, task: hbench.Task
    ) -> Self:
        taxonomy, dense = task.taxonomy, isinstance(vectors, np.ndarray)
        tree, flat = Tree.over(taxonomy, labels), Tree.flat(taxonomy, labels)
        group = kernels.groups_above(taxonomy)

        def centroids(nodes: np.ndarray) -> kernels.Linear:
            members = kernels.membership(nodes, len(taxonomy))
            if dense:
                return kernels.Linear(kernels.unit_rows(members @ vectors))
            return kernels.Linear(kernels.sum_rows(members, vectors, scaling=1))

        return cls(
            descent=tree.descent,
            contested=np.append(tree.contested(), False),
            top_down=_TOP_DOWN.fit(
                vectors, Decomposition.of(tree, labels, tree.parents, tree.parents), task
            ),
            flat=_FLAT.fit(vectors, Decomposition.of(flat, labels), task),
            flat_branch=np.append(flat.descent.routes[:, 0], -1),
            index=kernels.DenseIndex(vectors) if dense else kernels.Index.of(vectors, _EFFORT),
            labels=np.append(labels, -1),
            group=group,
            sizes=np.log(np.bincount(labels, minlength=len(taxonomy) + 1) + 0.5),
            centroids=list(map(centroids, (labels, group[labels], group[group[labels]]))),
            names=kernels.Linear(names),
        )

    def check_state(self, nodes: int) -> None:
        if len(self.labels) != len(self.index) + 1:
            raise ValueError("each neighbour needs a label")
        if {len(self.flat_branch), len(self.group), len(self.sizes)} != {nodes + 1}:
            raise ValueError("each node needs a branch, a group and a size")

    def propose(self, vectors: hbench.Vectors) -> Proposals:
        neighbours, cosines = self.index.search(vectors, self.neighbours)
        return Proposals(
            self.descent.rank(vectors, self.top_down.scores, self.beam),
            self.flat.shortlisted(vectors),
            hbench.Ranking(self.labels[neighbours], np.maximum(cosines, 0)),
        )

    def candidates(self, proposals: Proposals) -> np.ndarray:
        beam, shortlist, neighbours = proposals
        return np.hstack([beam.nodes, shortlist, neighbours.nodes[:, : self.proposing_neighbours]])

    def features(
        self, vectors: hbench.Vectors, proposals: Proposals, candidates: np.ndarray
    ) -> dict[str, np.ndarray]:
        """Each has a value in the place of each of `candidates`."""
        beam, _, neighbours = proposals
        last = np.where(beam.nodes < 0, 0, beam.scores).min(axis=1, keepdims=True)
        in_beam = _of_each(candidates, beam, last - self.off_beam_penalty).max(axis=2)
        steps = np.where(candidates[:, :, None] < 0, -1, self.descent.routes[candidates])
        margins = self.top_down.margins(vectors, np.where(self.contested[steps], steps, -1))
        losses = np.logaddexp(0, -self.route_sharpness * margins) * self.contested[steps]
        cosines = _of_each(candidates, neighbours, 0)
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
    """Each document's candidates, padded with -1, and the named features from each set of models.

    `vectors` has the documents as each set sees them.
    """
    sets = [(each, own, each.propose(own)) for each, own in zip(base_models, vectors, strict=True)]
    proposed = np.hstack([each.candidates(proposals) for each, _, proposals in sets])
    candidates = kernels.distinct(proposed.astype(np.int32))
    candidates = -np.sort(-candidates)[:, : (candidates >= 0).sum(axis=1).max()]
    tables = (each.features(own, proposals, candidates) for each, own, proposals in sets)
    columns = [table[name] for table in tables for name in names]
    return candidates, np.stack(columns, axis=2, dtype="f4")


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
