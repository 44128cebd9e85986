"""Flat, local and global classification, as Silla and Freitas's survey sets them out.

A strategy only says which model scores each branch of the tree, and from which documents it learns.
"""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

import hbench
from hbench import kernels
from hbench_plugins.strategies.decomposition import Decomposition
from hbench_plugins.strategies.learners import LearnedModel, find_learner
from hbench_plugins.strategies.learners.linear import LinearModel
from hbench_plugins.strategies.overrides import Overrides, learners_by_branch
from hbench_plugins.strategies.tree import Tree


@dataclass
class Strategy:
    vectorizer: hbench.Part = "tfidf"
    learner: hbench.Part = "linear"

    beam: int = hbench.state(kernels.RANKED)
    vectorize: hbench.Vectorizer = hbench.state()
    models: list[LearnedModel] = hbench.state()
    masks: list[hbench.Flags] = hbench.state()
    """For each learner's model, the branches that it scores."""
    descent: kernels.Descent = hbench.state()
    n_models: int = hbench.state()
    sets_depth: int | None = hbench.state(None)
    """On sets of labels, how many routes the beam must hold."""

    multilabel = True
    parts: ClassVar = {"vectorizer": hbench.Vectorizer.find, "learner": find_learner}
    tuning_grid: ClassVar = {"learner.C": [0.5, 1, 2, 4]}
    citation = "Silla and Freitas, A Survey of Hierarchical Classification, 2011."

    def fit(self, task: hbench.Task) -> None:
        task = kernels.with_descriptions(task)
        decomposition = self._decompose(task)
        # Built first, so that a mistake in them does not wait for the encoder.
        learners = [
            (hbench.build_part(find_learner, learner), branches)
            for learner, branches in self._learners(decomposition, task.taxonomy)
        ]
        self.vectorize = hbench.Vectorizer(self.vectorizer).fit(task)
        vectors = self.vectorize.transform(task.documents)
        self.models = [each.fit(vectors, decomposition.only(mask), task) for each, mask in learners]
        self.masks = [np.append(mask, False) for _, mask in learners]
        self.descent = decomposition.tree.descent
        self.n_models = len(np.unique(decomposition.model_of[1:]))
        self.sets_depth = task.depth if decomposition.sets else None

    def check_state(self, nodes: int) -> None:
        if [len(mask) - 1 for mask in self.masks] != [len(self.descent.parents)] * len(self.models):
            raise ValueError("each model needs a mask of the branches")

    def predict(self, documents: hbench.Documents) -> hbench.Ranking:
        vectors = self.vectorize.transform(documents)
        searching = [m for m in self.models if isinstance(m, LinearModel) and m.candidates]
        if searching and searching[0].direct and len(self.models) == 1:
            return searching[0].rank(vectors, self.descent.routes)
        shortlist = next((model.shortlisted for model in searching if not model.direct), None)
        beam, sets = max(self.beam, self.sets_depth or 0), self.sets_depth is not None
        return self.descent.rank(vectors, self._scores, beam, sets, shortlist)

    def _scores(
        self, vectors: hbench.Vectors, branches: np.ndarray, documents: np.ndarray
    ) -> np.ndarray:
        scores = np.zeros(len(branches), np.float32)
        for model, mask in zip(self.models, self.masks, strict=True):
            scores += model.scores(vectors, np.where(mask[branches], branches, -1), documents)
        return scores

    def _decompose(self, task: hbench.Task) -> Decomposition:
        raise NotImplementedError

    def _learners(
        self, decomposition: Decomposition, taxonomy: hbench.Taxonomy
    ) -> list[tuple[hbench.Part, np.ndarray]]:
        return [(self.learner, decomposition.model_of >= 0)]


@hbench.storable("flat")
@dataclass
class Flat(Strategy):
    """One classifier over the labels, which ignores the tree."""

    def _decompose(self, task: hbench.Task) -> Decomposition:
        return Decomposition.of(Tree.flat(task.taxonomy, task.labels), task.labels)


@hbench.storable("global")
@dataclass
class Global(Strategy):
    """One model over the whole tree, trained with a loss that counts every level of a path."""

    def _decompose(self, task: hbench.Task) -> Decomposition:
        return Decomposition.of(Tree.over(task.taxonomy, task.labels), task.labels, joint=True)


@dataclass
class Local(Strategy):
    beam: int = 5
    per_level: Overrides | None = None

    def _learners(
        self, decomposition: Decomposition, taxonomy: hbench.Taxonomy
    ) -> list[tuple[hbench.Part, np.ndarray]]:
        tree, per_node = decomposition.tree, getattr(self, "per_node", None)
        places = tree.levels, self._homes(tree), taxonomy
        return learners_by_branch(self.learner, self.per_level, per_node, *places)

    def _homes(self, tree: Tree) -> np.ndarray:
        """For each branch, the node at which its model stands."""
        return tree.nodes


@hbench.storable("lcn")
@dataclass
class PerNode(Local):
    """A binary classifier for each node, followed down the tree. `beam=1` is greedy.

    A node's `negatives` are its siblings' documents, or with less-inclusive all that are not under
    it. With exclusive, only a node's own documents are positives, so only classes have classifiers
    and the best of them all wins. `per_level` and `per_node` override the learner.
    """

    per_node: Overrides | None = None
    negatives: Literal["siblings", "less-inclusive", "exclusive"] = "siblings"

    def _decompose(self, task: hbench.Task) -> Decomposition:
        grow = Tree.flat if self.negatives == "exclusive" else Tree.over
        tree = grow(task.taxonomy, task.labels)
        pool_of = tree.parents if self.negatives == "siblings" else None
        return Decomposition.of(tree, task.labels, np.arange(len(tree.nodes)), pool_of)


@hbench.storable("lcpn")
@dataclass
class PerParent(Local):
    """A classifier for each parent, over its children, followed down the tree. `beam=1` is greedy.

    `per_level` and `per_node` override the learner.
    """

    per_node: Overrides | None = None

    def _decompose(self, task: hbench.Task) -> Decomposition:
        tree = Tree.over(task.taxonomy, task.labels)
        return Decomposition.of(tree, task.labels, tree.parents, tree.parents)

    def _homes(self, tree: Tree) -> np.ndarray:
        return np.asarray(tree.nodes[tree.parents])


@hbench.storable("lcl")
@dataclass
class PerLevel(Local):
    """A classifier for each level, followed down the tree among children alone. `beam=1` is greedy.

    `per_level` overrides the learner.
    """

    def _decompose(self, task: hbench.Task) -> Decomposition:
        tree = Tree.over(task.taxonomy, task.labels)
        reached = np.append(tree.levels, -1)[tree.descent.routes]
        pools = kernels.members_of(task.labels, tree.levels.max() + 1, via=reached)
        return Decomposition.of(tree, task.labels, tree.levels, tree.levels, pools)


@hbench.hookimpl
def hbench_classifiers() -> dict[str, type]:
    return {"flat": Flat, "lcn": PerNode, "lcpn": PerParent, "lcl": PerLevel, "global": Global}
