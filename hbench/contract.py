"""What passes between hbench and a plugin."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Self, TypeAlias

import numpy as np

from hbench.taxonomy import Taxonomy

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

Progress = Callable[[int, int], None]
Vectors: TypeAlias = "csr_matrix | np.ndarray"
"""A row for each document."""

RANKED = 10
"""How many places of a ranking are kept."""


def no_progress(done: int, total: int) -> None:
    """Progress that nobody watches."""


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
    labels: np.ndarray
    taxonomy: Taxonomy
    descriptions: Documents
    seed: int = 0
    threads: int = 1
    progress: Progress = no_progress


class Ranking(NamedTuple):
    """Nodes and their scores, each of shape (documents, k): best first, padded with node -1."""

    nodes: np.ndarray
    scores: np.ndarray


@dataclass(frozen=True, eq=False)
class Split:
    """Texts, or `Documents` where there are only counts, with a node id for each."""

    documents: Sequence[str] | Documents
    labels: np.ndarray

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: np.ndarray) -> Split:
        if isinstance(self.documents, Documents):
            return Split(self.documents[rows], self.labels[rows])
        return Split([self.documents[row] for row in rows], self.labels[rows])


@dataclass(frozen=True, eq=False)
class Dataset:
    """A taxonomy with a `train` split and, optionally, `validation` and `test` splits.

    `descriptions` has an entry for each node. All the parts hold texts, or all hold `Documents`
    over one vocabulary.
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
            if not 0 < len(split) == len(split.documents):
                raise ValueError(f"the {name} split needs documents, and one label for each")
            if split.labels.min() < 0 or split.labels.max() >= len(self.taxonomy):
                raise ValueError(f"the {name} split has labels that are not in the taxonomy")
        if self.descriptions is not None and len(self.descriptions) != len(self.taxonomy):
            raise ValueError("descriptions need an entry for each node of the taxonomy")
        parts = [split.documents for split in self.splits.values()]
        parts += [] if self.descriptions is None else [self.descriptions]
        first, *others = (p.vocabulary if isinstance(p, Documents) else None for p in parts)
        if any(other != first for other in others):
            raise ValueError("all parts must hold texts, or Documents over one vocabulary")

    @classmethod
    def from_texts(cls, **splits: Iterable[tuple[str, Sequence[str]]]) -> Self:
        """Build from (text, path) pairs: `from_texts(train=[("red boots", ["Men", "Shoes"])])`."""
        pairs = {name: list(split) for name, split in splits.items()}
        taxonomy = Taxonomy.from_paths(path for split in pairs.values() for _, path in split)

        def labelled(split: list[tuple[str, Sequence[str]]]) -> Split:
            labels = np.array([taxonomy.node(path) for _, path in split], np.int32)
            return Split([text for text, _ in split], labels)

        return cls(taxonomy, {name: labelled(split) for name, split in pairs.items()})
