"""The forms that scikit-learn's `y` takes, to labels and back."""

from collections.abc import Iterable, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal, Self

import numpy as np
from scipy.sparse import csr_matrix, issparse

from hbench.data.tables.labels import Notation, Unsettled, settle_lists
from hbench.data.tables.typed import as_cell
from hbench.labels import Labels, label_pairs, matrix_of_sets
from hbench.taxonomy import Taxonomy

Path = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Targets:
    """Documents' labels, with what it takes to give answers in the same form."""

    form: Literal["one", "sets", "dense", "sparse"]
    """One label each, a Python set each, or a 0/1 table with a column for each label."""
    rows: list[list[Path]]
    given: dict[Path, Any]
    """Each label as answers spell it; for a table, in the order of its columns."""

    @classmethod
    def of(cls, y: Any, columns: Sequence[Any] | None = None) -> Self:
        """A frame's own column names are its labels, and else `columns` or the columns' numbers."""
        cells = y if issparse(y) or isinstance(y, np.ndarray) else np.asarray(y, object)
        if issparse(y) or _is_table(cells):
            names = getattr(y, "columns", range(cells.shape[1]) if columns is None else columns)
            return cls._of_table(cells, list(names))
        labels = cells.tolist()
        of_sets = any(isinstance(each, Set) for each in labels)
        sets = [each if isinstance(each, Set) else [each] for each in labels]
        rows = [[_path(label) for label in each] for each in sets]
        for position, paths in enumerate(rows):
            if () in paths:
                raise ValueError(f"y has no label at position {position}")
        pairs = (pair for row in zip(rows, sets, strict=True) for pair in zip(*row, strict=True))
        return cls("sets" if of_sets else "one", rows, _spellings(dict(pairs)))

    @classmethod
    def _of_table(cls, cells: Any, names: list[Any]) -> Self:
        paths = list(map(_path, names))
        if len(set(paths) - {()}) != cells.shape[1]:
            raise ValueError("y needs a label of its own for each column")
        table = csr_matrix(cells if issparse(cells) else cells.astype(bool))
        if not np.isin(table.data, (0, 1)).all():
            raise ValueError("a sparse y must hold only 0 and 1")
        rows = [[paths[column] for column in row] for row in (table != 0).tolil().rows]
        given = _spellings(dict(zip(paths, names, strict=True)))
        return cls("sparse" if issparse(cells) else "dense", rows, given)

    @property
    def classes(self) -> np.ndarray:
        values = list(self.given.values())
        return np.array(values if self.form in ("dense", "sparse") else sorted(values))

    def labels(self, taxonomy: Taxonomy) -> Labels:
        nodes = {path: taxonomy.node(path) for path in self.given}
        if self.form == "one":
            return np.array([nodes[path] for [path] in self.rows], np.int32)
        return matrix_of_sets(([nodes[path] for path in row] for row in self.rows), len(taxonomy))

    def written(self, chosen: Labels, taxonomy: Taxonomy) -> Any:
        """Answers in this form. A table has no column for a node that was not a label."""
        if self.form in ("dense", "sparse"):
            table = chosen[:, [taxonomy.node(path) for path in self.given]].astype(int)
            return table if self.form == "sparse" else csr_matrix(table).toarray()
        documents, nodes = label_pairs(chosen)
        spelt = {
            n: self.given.get(taxonomy.path(n), taxonomy.label(n)) for n in set(nodes.tolist())
        }
        if self.form == "one":
            return np.array([spelt[node] for node in nodes.tolist()])
        sets = np.array([set() for _ in range(chosen.shape[0])], object)
        for document, node in zip(documents.tolist(), nodes.tolist(), strict=True):
            sets[document].add(spelt[node])
        return sets


def both_sides(truth: Any, predicted: Any) -> tuple[Taxonomy, Labels, Labels]:
    """Over a tree of the labels that either has."""
    true = Targets.of(truth)
    chosen = Targets.of(predicted, list(true.given.values()))
    taxonomy = Taxonomy.from_paths([*true.given, *chosen.given])
    return taxonomy, true.labels(taxonomy), chosen.labels(taxonomy)


def require_lists_to_be_paths(y: Any) -> None:
    """By the rule for files. Sets that were written as lists would make a false tree."""
    if getattr(y, "ndim", 1) == 2:
        return
    lists = {(as_cell(label),) for label in y if isinstance(label, list | tuple | np.ndarray)}
    with suppress(Unsettled):
        if not settle_lists(lists, Notation(Taxonomy.SEPARATOR), None).sets:
            return
    raise ValueError(
        "a list in y is one label's path, but these look like several labels. "
        "Give those as Python sets, or paths as 'A > B'"
    )


def _is_table(cells: np.ndarray) -> bool:
    """As scikit-learn has it: several columns of 0 and 1. Any others are levels."""
    if cells.ndim != 2 or cells.shape[1] < 2:
        return False
    numbers = cells.dtype.kind in "biuf" or all(isinstance(cell, Real) for cell in cells.flat)
    return numbers and bool(((cells == 0) | (cells == 1)).all())


def _path(label: Any) -> Path:
    cell = as_cell(label)
    names: Iterable[Any] = cell.split(Taxonomy.SEPARATOR) if isinstance(cell, str) else cell
    return tuple(filter(None, (str(name).strip() for name in names)))


def _spellings(given: dict[Path, Any]) -> dict[Path, Any]:
    """Names or numbers come back as they were given. Levels, or a mixture, come back as paths."""
    kinds = {isinstance(label, str) for label in given.values()}
    if len(kinds) == 1 and all(map(np.isscalar, given.values())):
        return given
    return {path: Taxonomy.SEPARATOR.join(path) for path in given}
