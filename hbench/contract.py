"""What passes between hbench and a plugin."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeAlias

import numpy as np

from hbench.labels import (
    Labels,
    are_sets,
    label_matrix,
    label_pairs,
    matrix_of_sets,
    settled_labels,
)
from hbench.taxonomy import Taxonomy

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

Progress = Callable[[int, int], None]
Vectors: TypeAlias = "csr_matrix | np.ndarray"
"""A row for each document."""

RANKED = 10
"""How many nodes a ranking holds, unless documents have many labels: see `Task.depth`."""


def no_progress(done: int, total: int) -> None:
    """Progress that nobody watches."""


def no_validation() -> Split | None:
    return None


@dataclass(frozen=True, eq=False, repr=False)
class Documents:
    """Term counts with a row for each document, and the texts where the data set has them."""

    counts: csr_matrix
    vocabulary: Sequence[str]
    texts: Sequence[str] | None = None

    def __len__(self) -> int:
        return int(self.counts.shape[0])

    def __repr__(self) -> str:
        return f"Documents({len(self)} documents, {len(self.vocabulary)} terms)"

    def __getitem__(self, rows: slice | Sequence[int] | np.ndarray) -> Documents:
        """The documents at a slice, an array of positions or a mask."""
        positions = np.atleast_1d(np.arange(len(self))[rows])
        texts = None if self.texts is None else [self.texts[row] for row in positions]
        return Documents(self.counts[positions], self.vocabulary, texts)

    def joined(self, other: Documents) -> Documents:
        """These and then the others, which have the same vocabulary."""
        from scipy.sparse import vstack  # Slow to import.

        texts = None if self.texts is None else [*self.texts, *(other.texts or [""] * len(other))]
        return Documents(vstack([self.counts, other.counts], format="csr"), self.vocabulary, texts)


@dataclass(frozen=True, eq=False)
class Task:
    """Everything that a classifier may learn from."""

    documents: Documents
    labels: Labels
    """A node id for each document. On sets, a `multilabel` classifier gets `label_matrix` here."""
    taxonomy: Taxonomy
    descriptions: Documents
    seed: int = 0
    threads: int = 1
    progress: Progress = no_progress
    depth: int = RANKED
    """How many nodes a ranking should hold."""
    load_validation: Callable[[], Split | None] = no_validation

    @cached_property
    def label_matrix(self) -> csr_matrix:
        """Shape (documents, nodes), with a one at each label."""
        return label_matrix(self.labels, len(self.taxonomy))

    @cached_property
    def validation(self) -> Split | None:
        """For early stopping and thresholds. It is never the scored split.

        It is read on first use, which is how a run comes to depend on it.
        """
        return self.load_validation()

    def once_for_each_label(self) -> Task:
        """The task for a classifier that knows only one label on a document."""
        if not are_sets(self.labels):
            return self
        train = Split(self.documents, self.labels).once_for_each_label()
        assert isinstance(train.documents, Documents)
        return replace(
            self,
            documents=train.documents,
            labels=train.labels,
            load_validation=self._validation_once_for_each_label,
        )

    def _validation_once_for_each_label(self) -> Split | None:
        return self.validation and self.validation.once_for_each_label()


class Ranking(NamedTuple):
    """Nodes and their scores, each of shape (documents, k): best first, padded with node -1."""

    nodes: np.ndarray
    scores: np.ndarray


class Selection(NamedTuple):
    """An answer that makes its own cut: the first `sizes[i]` nodes of document i's ranking."""

    ranking: Ranking
    sizes: np.ndarray


@dataclass(frozen=True, eq=False)
class Split:
    """Texts, or `Documents` where there are only counts, with the labels of each."""

    documents: Sequence[str] | Documents
    labels: Labels
    """A node id for each document or, for sets, a CSR matrix (documents, nodes) of ones."""

    def __len__(self) -> int:
        return int(self.labels.shape[0])

    def once_for_each_label(self) -> Split:
        rows, nodes = label_pairs(self.labels)
        return Split(self[rows].documents, nodes.astype(np.int32))

    def __getitem__(self, rows: np.ndarray) -> Split:
        if isinstance(self.documents, Documents):
            return Split(self.documents[rows], self.labels[rows])
        return Split([self.documents[row] for row in rows], self.labels[rows])


@dataclass(frozen=True, eq=False)
class Dataset:
    """A taxonomy with a `train` split and, optionally, `validation` and `test` splits.

    `descriptions` has an entry for each node. All the parts hold texts, or all hold `Documents`
    over one vocabulary. A lone `train` may be empty: then there are only the classes.
    """

    taxonomy: Taxonomy
    splits: Mapping[str, Split]
    descriptions: Sequence[str] | Documents | None = None
    text_columns: Sequence[str] = ()
    """For a table, the columns that a model trained on it will look for."""
    note: str = ""
    """Tells the user what was chosen in reading it."""

    SPLITS = ("train", "validation", "test")

    def __post_init__(self) -> None:
        if "train" not in self.splits or not set(self.splits) <= set(self.SPLITS):
            raise ValueError(f"splits are named {self.SPLITS}, and train is required")
        for name, split in self.splits.items():
            if len(split) != len(split.documents) or (not len(split) and len(self.splits) > 1):
                raise ValueError(f"the {name} split needs documents, and one label for each")
            labels = split.labels
            if not are_sets(labels) and np.any((labels < 0) | (labels >= len(self.taxonomy))):
                raise ValueError(f"the {name} split has labels that are not in the taxonomy")
        if any(are_sets(split.labels) for split in self.splits.values()):
            sets = {name: self._as_sets(name, split) for name, split in self.splits.items()}
            object.__setattr__(self, "splits", sets)
        if self.descriptions is not None and len(self.descriptions) != len(self.taxonomy):
            raise ValueError("descriptions need an entry for each node of the taxonomy")
        parts = [split.documents for split in self.splits.values()]
        parts += [] if self.descriptions is None else [self.descriptions]
        first, *others = (p.vocabulary if isinstance(p, Documents) else None for p in parts)
        if any(other != first for other in others):
            raise ValueError("all parts must hold texts, or Documents over one vocabulary")

    def _as_sets(self, name: str, split: Split) -> Split:
        """Where one split has sets all do, in the one form that the rest of hbench expects."""
        given = label_matrix(split.labels, len(self.taxonomy))
        matrix = (given.tocsr() != 0).astype(np.float32).sorted_indices()
        if matrix.shape[1] != len(self.taxonomy):
            raise ValueError(f"the {name} split's labels need a column for each node")
        return replace(split, labels=matrix)

    @property
    def class_texts(self) -> Sequence[str]:
        """Each node's title and description, joined: what a method gets as `task.descriptions`."""
        tree, described = self.taxonomy, self.descriptions
        if described is None or isinstance(described, Documents):
            described = [""] * len(tree)
        return [
            text if title == name else f"{title}\n{text}".strip()
            for name, title, text in zip(tree.names, tree.titles, described, strict=True)
        ]

    @classmethod
    def from_texts(
        cls,
        *,
        titles: Mapping[Any, str] | None = None,
        descriptions: Mapping[Any, str] | None = None,
        **splits: Iterable[tuple[str, Collection[Any]]],
    ) -> Self:
        """Build from (text, path) pairs: `from_texts(train=[("red boots", ["Men", "Shoes"])])`.

        For several labels, give a list of paths, or a set of names or paths, in a path's place.
        The keys of `titles` and `descriptions` are names that only one node has, or paths as
        tuples. A new path is a class without documents.
        """
        rows = {
            name: [(text, _paths(label)) for text, label in each] for name, each in splits.items()
        }
        titles, descriptions = titles or {}, descriptions or {}
        paths = [key for key in (*titles, *descriptions) if not isinstance(key, str)]
        paths += (path for each in rows.values() for _, labels in each for path in labels)
        tree = Taxonomy.from_paths(paths)
        tree = replace(tree, titles=tuple(_by_node(tree, titles, tree.names)))
        described = _by_node(tree, descriptions, [""] * len(tree))
        sets = {
            name: matrix_of_sets(([*map(tree.node, labels)] for _, labels in each), len(tree))
            for name, each in rows.items()
        }
        parts = {
            name: Split([text for text, _ in rows[name]], labels)
            for name, labels in settled_labels(sets, tree).items()
        }
        return cls(tree, parts, described if any(described) else None)


def _paths(label: Collection[Any]) -> list[Sequence[str]]:
    several = isinstance(label, Set) or all(isinstance(item, list | tuple) for item in label)
    if several:
        return [(item,) if isinstance(item, str) else item for item in label]
    return [label]  # type: ignore[list-item]


def _by_node(taxonomy: Taxonomy, texts: Mapping[Any, str], defaults: Sequence[str]) -> list[str]:
    found, uses = list(defaults), Counter(taxonomy.names)
    named = {name: node for node, name in enumerate(taxonomy.names) if uses[name] == 1}
    for key, text in texts.items():
        if isinstance(key, str) and key not in named:
            raise ValueError(f"{uses[key]} nodes are named {key!r}; give a path, as a tuple")
        node = named[key] if isinstance(key, str) else taxonomy.node(key)
        found[node] = text or found[node]
    return found
