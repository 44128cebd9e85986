"""Where a run goes wrong. Over several seeds, every count is their mean."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from hbench.analysis.branches import top_branches, under_each_node
from hbench.labels import Predictions
from hbench.metrics import class_counts, class_terms
from hbench.records import Benchmark, Row

_BRANCHES, _CONFUSIONS, _EXAMPLES = 8, 8, 2


@dataclass(frozen=True)
class Level:
    level: int
    documents: int
    """Those whose truth reaches it."""
    accuracy: float | None
    first_wrong: float
    """The documents whose path parts from the truth here, or wrongly stops or goes on."""


@dataclass(frozen=True)
class SizeBand:
    """The classes with `smallest` to `largest` training documents."""

    smallest: int
    largest: int
    classes: int
    documents: int
    f1: float


@dataclass(frozen=True)
class Branch:
    path: tuple[str, ...]
    titles: tuple[str, ...]
    documents: int
    accuracy: float
    weak: bool
    """False for one that is listed only as the way to a weak one."""


@dataclass(frozen=True)
class Confusion:
    truth: tuple[str, ...]
    predicted: tuple[str, ...]
    documents: float
    examples: list[str]
    truth_titles: tuple[str, ...]
    predicted_titles: tuple[str, ...]


@dataclass(frozen=True)
class Breakdown:
    """The lists are empty for a failed run."""

    row: Row
    intervals: dict[str, tuple[float, float] | None]
    levels: list[Level]
    sizes: list[SizeBand]
    branches: list[Branch]
    """Parents come before their children."""
    confusions: list[Confusion]

    def as_dict(self) -> dict[str, Any]:
        parts = ("levels", "sizes", "branches", "confusions")
        listed = {name: list(map(asdict, getattr(self, name))) for name in parts}
        seeds = [run.seed for run in self.row.runs]
        return {**self.row.run.as_dict(), "seeds": seeds, "intervals": self.intervals, **listed}


class FirstChoices(NamedTuple):
    benchmark: Benchmark
    best: np.ndarray
    """Shape (seeds, documents)."""

    @classmethod
    def of(cls, benchmark: Benchmark, predictions: Sequence[Predictions]) -> "FirstChoices":
        return cls(benchmark, np.array([each.chosen for each in predictions]))

    def right(self) -> np.ndarray:
        return np.asarray((self.best == self.benchmark.truth).mean(axis=0))

    def levels(self) -> list[Level]:
        """A graph has none."""
        tree, truth = self.benchmark.taxonomy, self.benchmark.truth
        if not tree.is_tree:
            return []
        shared = np.array([tree.depth(tree.lca(truth, best)) for best in self.best])
        parted = np.bincount(shared[self.best != truth], minlength=tree.height + 1) / len(self.best)
        levels = []
        for above in range(tree.height):
            reached = tree.depths[truth] > above
            if reached.any() or parted[above]:
                accuracy = float((shared[:, reached] > above).mean()) if reached.any() else None
                levels.append(Level(above + 1, int(reached.sum()), accuracy, float(parted[above])))
        return levels

    def sizes(self) -> list[SizeBand]:
        """In bands that double: 0, 1, 2-3, 4-7 and so on."""
        tree, truth = self.benchmark.taxonomy, self.benchmark.truth
        classes, support = np.unique(truth, return_counts=True)
        terms = (class_terms(class_counts(tree, truth, best)) for best in self.best)
        f1 = np.mean([each["f1"][classes] for each in terms], axis=0)
        sizes = self.benchmark.training_sizes[classes]
        bands = np.frexp(sizes)[1]
        return [
            SizeBand(
                smallest=int(sizes[here].min()),
                largest=int(sizes[here].max()),
                classes=int(here.sum()),
                documents=int(support[here].sum()),
                f1=float(f1[here].mean()),
            )
            for here in (bands == band for band in np.unique(bands))
        ]

    def branches(self) -> list[Branch]:
        """Those whose accuracy is the most standard errors below the whole run's."""
        tree, truth, right = self.benchmark.taxonomy, self.benchmark.truth, self.right()
        documents, hits = under_each_node(tree, truth), under_each_node(tree, truth, right)
        shortfall = (right.mean() * documents - hits) / np.sqrt(np.maximum(documents, 1))
        weak = top_branches(tree, shortfall, _BRANCHES)
        ways = np.setdiff1d(tree.paths[weak], [tree.ROOT])
        accuracy = hits / np.maximum(documents, 1)
        return [
            Branch(
                tree.path(n), tree.title_path(n), int(documents[n]), float(accuracy[n]), n in weak
            )
            for n in sorted(ways.tolist(), key=tree.path)
        ]

    def confusions(self, texts: Sequence[str] | None) -> list[Confusion]:
        """`texts` are the split's, in its order."""
        tree, truth = self.benchmark.taxonomy, self.benchmark.truth
        seeds, wrong = np.nonzero(self.best != truth)
        pairs = Counter(zip(truth[wrong].tolist(), self.best[seeds, wrong].tolist(), strict=True))
        confusions = []
        for (true, given), count in pairs.most_common(_CONFUSIONS):
            [rows] = np.nonzero((truth == true) & (self.best == given).any(axis=0))
            examples = [texts[row] for row in rows[:_EXAMPLES]] if texts else []
            paths = tree.path(true), tree.path(given)
            titles = tree.title_path(true), tree.title_path(given)
            confusions.append(Confusion(*paths, count / len(self.best), examples, *titles))
        return confusions
