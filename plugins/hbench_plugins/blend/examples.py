"""What the base models learn from: the documents, and each class's description and name."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

import hbench
from hbench import kernels
from hbench_plugins.blend.base_models import BaseModels
from hbench_plugins.blend.representations import Lexical, Semantic
from hbench_plugins.class_names import names_of


@dataclass(frozen=True)
class Examples:
    """The task's documents come first, in their order."""

    task: hbench.Task
    vectors: list[hbench.Vectors]
    """For each representation: the documents, the descriptions, and then every node's name."""
    rows: np.ndarray
    """Each example's row in `vectors`."""
    labels: hbench.Labels

    @classmethod
    def of(cls, task: hbench.Task, representations: list[Lexical | Semantic]) -> Self:
        """Fits the `representations`."""
        described = kernels.with_descriptions(task)
        documents = described.documents.joined(names_of(task))
        count = len(described.documents)
        named = kernels.classes_of(described.labels)[: None if documents.texts else 0]
        rows = np.concatenate([np.arange(count), count + named])
        labels = hbench.joined_labels([described.labels, named])
        return cls(task, [each.fit(documents) for each in representations], rows, labels)

    def documents(self, rows: np.ndarray) -> list[hbench.Vectors]:
        return [each[rows] for each in self.vectors]

    def class_texts(self, classes: np.ndarray) -> np.ndarray:
        """The examples that are these classes' descriptions and names."""
        examples, nodes = hbench.label_pairs(self.labels)
        return examples[np.isin(nodes, classes) & (examples >= len(self.task.documents))]

    def unlabelled_with(self, classes: np.ndarray) -> Self:
        """With these classes taken out of the documents' sets."""
        labels = hbench.label_matrix(self.labels, len(self.task.taxonomy)).copy()
        examples, nodes = hbench.label_pairs(labels)
        labels.data[np.isin(nodes, classes) & (examples < len(self.task.documents))] = 0
        labels.eliminate_zeros()
        return replace(self, labels=labels)

    def base_models(self, without: np.ndarray, by_name: np.ndarray) -> list[BaseModels]:
        """A set for each representation, trained `without` those examples.

        The classes in `by_name` are also searched for by their own texts.
        """
        kept, texts = np.delete(np.arange(len(self.rows)), without), self.class_texts(by_name)
        classes = hbench.label_pairs(self.labels[texts])[1]

        def fitted(vectors: hbench.Vectors) -> BaseModels:
            search = None
            if len(texts):
                search = kernels.Shortlist.fit(vectors[self.rows[texts]], classes, self.task.depth)
            names = vectors[-len(self.task.taxonomy) :]
            return BaseModels.fit(
                vectors[self.rows[kept]], self.labels[kept], names, self.task, search
            )

        return list(map(fitted, self.vectors))
