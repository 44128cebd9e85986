"""Several models over one kind of vector. Each proposes classes, and scores all the proposals."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

import hbench
from hbench import kernels
from hbench_plugins.strategies.learners.linear import LinearLearner
from hbench_plugins.strategies.tree import Course, Tree

_DOWN_THE_TREE = LinearLearner(epochs=4, prune=0.02, shortlist=16)
_AGAINST_ALL = LinearLearner(bias=-1.25, bias_freedom=0, epochs=4, prune=0.04, shortlist=16)
_BEAM, _NEIGHBOURS, _PROPOSING_NEIGHBOURS, _EFFORT = 8, 20, 6, 4000
_ANCESTORS = ("centroid", "parent", "grandparent")


class Panel:
    def __init__(
        self, vectors: hbench.Vectors, labels: np.ndarray, names: hbench.Vectors, task: hbench.Task
    ) -> None:
        taxonomy, dense = task.taxonomy, isinstance(vectors, np.ndarray)
        tree, flat = Tree.over(taxonomy, labels), Tree.flat(taxonomy, labels)
        self.descent, self.contested = tree.descent, np.append(tree.contested(), False)
        self.local = _DOWN_THE_TREE.fit(
            vectors, Course.of(tree, labels, tree.parents, tree.parents), task
        )
        self.flat = _AGAINST_ALL.fit(vectors, Course.of(flat, labels), task)
        self.flat_branch = np.append(flat.descent.routes[:, 0], -1)
        self.index = kernels.DenseIndex(vectors) if dense else kernels.Index.of(vectors, _EFFORT)
        self.labels, self.group = np.append(labels, -1), kernels.groups_above(taxonomy)
        self.sizes = np.log(np.bincount(labels, minlength=len(taxonomy) + 1) + 0.5)

        def centroids(nodes: np.ndarray) -> kernels.Linear:
            members = kernels.membership(nodes, len(taxonomy))
            if dense:
                return kernels.Linear(kernels.unit_rows(members @ vectors))
            return kernels.Linear(kernels.sum_rows(members, vectors, scaling=1))

        parents = self.group[labels]
        self.centroids = list(map(centroids, (labels, parents, self.group[parents])))
        self.names = kernels.Linear(names)

    def hear(self, vectors: hbench.Vectors) -> "Hearing":
        routes = self.descent.rank(vectors, self.local.scores, _BEAM)
        neighbours, cosines = self.index.search(vectors, _NEIGHBOURS)
        return Hearing(
            self, vectors, routes, hbench.Ranking(self.labels[neighbours], np.maximum(cosines, 0))
        )


@dataclass(frozen=True)
class Hearing:
    """A panel's look at some documents."""

    panel: Panel
    vectors: hbench.Vectors
    routes: hbench.Ranking
    neighbours: hbench.Ranking
    """Their classes and cosines."""

    def proposals(self) -> np.ndarray:
        shortlist = self.panel.flat.shortlisted(self.vectors)
        return np.hstack(
            [self.routes.nodes, shortlist, self.neighbours.nodes[:, :_PROPOSING_NEIGHBOURS]]
        )

    def opinions(self, classes: np.ndarray) -> dict[str, np.ndarray]:
        """Each has a score in the place of each of `classes`."""
        panel, vectors = self.panel, self.vectors
        steps = np.where(classes[:, :, None] < 0, -1, panel.descent.routes[classes])
        margins = panel.local.margins(vectors, np.where(panel.contested[steps], steps, -1))
        last = np.where(self.routes.nodes < 0, 0, self.routes.scores).min(axis=1, keepdims=True)
        cosines = _of_each(classes, self.neighbours, 0)
        votes = (cosines**3).sum(axis=2)
        opinions = {
            "beam": _of_each(classes, self.routes, last - 1).max(axis=2) / 4,
            "route": -(np.logaddexp(0, -3 * margins) * panel.contested[steps]).sum(axis=2) / 3,
            "svm": panel.flat.margins(vectors, panel.flat_branch[classes]),
            "nearest": self._scaled(cosines.max(axis=2)),
            "votes": votes / (votes.sum(axis=1, keepdims=True) + 1e-9),
            "name": panel.names.scores(vectors, classes),
            "parent's name": panel.names.scores(vectors, panel.group[classes]),
            "name covered": _covered(panel.names, vectors, classes),
            "size": panel.sizes[classes],
        }
        for key, centroids in zip(_ANCESTORS, panel.centroids, strict=True):
            opinions[key] = self._scaled(centroids.scores(vectors, classes))
            classes = panel.group[classes]
        return opinions

    def _scaled(self, cosines: np.ndarray) -> np.ndarray:
        """A long text has small cosines with short ones, so sparse ones are taken as ratios."""
        if isinstance(self.vectors, np.ndarray):
            return cosines
        return np.asarray(cosines / (cosines.max(axis=1, keepdims=True) + 0.02))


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
    weights = names.weights
    squares = csr_matrix((weights.data**2, weights.indices, weights.indptr), weights.shape)
    return kernels.Linear(squares).scores(present, classes)
