"""The choices that lead to each class."""

from dataclasses import dataclass
from typing import Self

import numpy as np

import hbench
from hbench import kernels


@dataclass(frozen=True)
class Tree:
    """Branch 0 is the root, and the others are the nodes that have training documents under them.

    A class with subclasses has one more branch, under itself, which means "stop here".
    """

    descent: kernels.Descent
    nodes: np.ndarray
    """The taxonomy's node for each branch."""
    levels: np.ndarray
    """The level of the taxonomy at which each branch is chosen."""

    @classmethod
    def over(cls, taxonomy: hbench.Taxonomy, labels: hbench.Labels) -> Self:
        classes = kernels.classes_of(labels)
        passed = np.unique(np.append(taxonomy.paths[classes], -1))
        stops = np.intersect1d(classes, taxonomy.parents[passed[1:]])
        nodes = np.concatenate([passed, stops])
        levels = taxonomy.depth(nodes) + (np.arange(len(nodes)) >= len(passed))

        routes = np.full((len(taxonomy), levels.max()), -1, np.int32)
        paths = taxonomy.paths[classes, : levels.max()]
        routes[classes] = np.where(paths < 0, -1, np.searchsorted(passed, paths))
        routes[stops, taxonomy.depths[stops]] = len(passed) + np.arange(len(stops))
        return cls(kernels.Descent.along(routes), nodes, levels)

    @classmethod
    def flat(cls, taxonomy: hbench.Taxonomy, labels: hbench.Labels) -> Self:
        """Every class straight under the root."""
        nodes = np.append(-1, kernels.classes_of(labels))
        routes = np.full((len(taxonomy), 1), -1, np.int32)
        routes[nodes[1:], 0] = np.arange(1, len(nodes))
        return cls(kernels.Descent.along(routes), nodes, taxonomy.depth(nodes))

    @property
    def parents(self) -> np.ndarray:
        return self.descent.parents

    @property
    def is_flat(self) -> bool:
        return self.descent.routes.shape[1] == 1

    def contested(self) -> np.ndarray:
        """Whether each branch has a sibling. An only child is chosen without asking a model."""
        return np.append(False, np.bincount(self.parents[1:])[self.parents[1:]] > 1)
