"""Flat, local and global classification, as Silla and Freitas's survey sets them out.

A strategy only says which model scores each branch of the tree, and from which documents it learns.
"""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

import hbench
from hbench import kernels
from hbench_plugins.strategies.learners import find_learner
from hbench_plugins.strategies.overrides import Overrides, learners_by_branch
from hbench_plugins.strategies.tree import Course, Tree


@dataclass
class Strategy:
    vectorizer: hbench.Part = "tfidf"
    learner: hbench.Part = "linear"

    parts: ClassVar = {"vectorizer": hbench.Vectorizer.find, "learner": find_learner}
    tuning_grid: ClassVar = {"learner.C": [0.5, 1, 2, 4]}
    citation = "Silla and Freitas, A Survey of Hierarchical Classification, 2011."

    def fit(self, task: hbench.Task) -> None:
        task = kernels.with_descriptions(task)
        course = self._course(task)
        # Built first, so that a mistake in them does not wait for the encoder.
        learners = [
            (hbench.build_part(find_learner, learner), branches)
            for learner, branches in self._learners(course, task.taxonomy)
        ]
        self.vectorize = hbench.Vectorizer(self.vectorizer).fit(task)
        vectors = self.vectorize.transform(task.documents)
        self.models = [each.fit(vectors, course.only(mask), task) for each, mask in learners]
        self.masks = [np.append(mask, False) for _, mask in learners]
        self.descent = course.tree.descent
        self.n_models = len(np.unique(course.model_of[1:]))

    def predict(self, documents: hbench.Documents) -> hbench.Ranking:
        vectors = self.vectorize.transform(documents)
        if len(self.models) == 1 and getattr(self.models[0], "candidates", None):
            return hbench.Ranking(*self.models[0].rank(vectors, self.descent.routes))
        return self.descent.rank(vectors, self._scores, getattr(self, "beam", kernels.RANKED))

    def _scores(
        self, vectors: hbench.Vectors, branches: np.ndarray, documents: np.ndarray
    ) -> np.ndarray:
        scores = np.zeros(len(branches), np.float32)
        for model, mask in zip(self.models, self.masks, strict=True):
            scores += model.scores(vectors, np.where(mask[branches], branches, -1), documents)
        return scores

    def _course(self, task: hbench.Task) -> Course:
        raise NotImplementedError

    def _learners(
        self, course: Course, taxonomy: hbench.Taxonomy
    ) -> list[tuple[hbench.Part, np.ndarray]]:
        return [(self.learner, course.model_of >= 0)]


@dataclass
class Flat(Strategy):
    """One classifier over the labels, which ignores the tree."""

    def _course(self, task: hbench.Task) -> Course:
        return Course.of(Tree.flat(task.taxonomy, task.labels), task.labels)


@dataclass
class Global(Strategy):
    """One model over the whole tree, trained with a loss that counts every level of a path."""

    def _course(self, task: hbench.Task) -> Course:
        return Course.of(Tree.over(task.taxonomy, task.labels), task.labels, joint=True)


@dataclass
class Local(Strategy):
    beam: int = 5
    per_level: Overrides | None = None

    def _learners(
        self, course: Course, taxonomy: hbench.Taxonomy
    ) -> list[tuple[hbench.Part, np.ndarray]]:
        tree, per_node = course.tree, getattr(self, "per_node", None)
        places = tree.levels, self._homes(tree), taxonomy
        return learners_by_branch(self.learner, self.per_level, per_node, *places)

    def _homes(self, tree: Tree) -> np.ndarray:
        """For each branch, the node at which its model stands."""
        return tree.nodes


@dataclass
class PerNode(Local):
    """A binary classifier for each node, followed down the tree. `beam=1` is greedy.

    A node's `negatives` are its siblings' documents, or with less-inclusive all that are not under
    it. With exclusive, only a node's own documents are positives, so only classes have classifiers
    and the best of them all wins. `per_level` and `per_node` override the learner.
    """

    per_node: Overrides | None = None
    negatives: Literal["siblings", "less-inclusive", "exclusive"] = "siblings"

    def _course(self, task: hbench.Task) -> Course:
        grow = Tree.flat if self.negatives == "exclusive" else Tree.over
        tree = grow(task.taxonomy, task.labels)
        pool_of = tree.parents if self.negatives == "siblings" else None
        return Course.of(tree, task.labels, np.arange(len(tree.nodes)), pool_of)


@dataclass
class PerParent(Local):
    """A classifier for each parent, over its children, followed down the tree. `beam=1` is greedy.

    `per_level` and `per_node` override the learner.
    """

    per_node: Overrides | None = None

    def _course(self, task: hbench.Task) -> Course:
        tree = Tree.over(task.taxonomy, task.labels)
        return Course.of(tree, task.labels, tree.parents, tree.parents)

    def _homes(self, tree: Tree) -> np.ndarray:
        return np.asarray(tree.nodes[tree.parents])


@dataclass
class PerLevel(Local):
    """A classifier for each level, followed down the tree among children alone. `beam=1` is greedy.

    `per_level` overrides the learner.
    """

    def _course(self, task: hbench.Task) -> Course:
        tree = Tree.over(task.taxonomy, task.labels)
        reached = np.append(tree.levels, -1)[tree.descent.routes[task.labels]]
        pools = kernels.membership(reached, tree.levels.max() + 1)
        return Course.of(tree, task.labels, tree.levels, tree.levels, pools)


@hbench.hookimpl
def hbench_classifiers() -> dict[str, type]:
    return {"flat": Flat, "lcn": PerNode, "lcpn": PerParent, "lcl": PerLevel, "global": Global}
