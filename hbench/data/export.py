"""Writing a data set's splits and taxonomy for other programs. hbench reads them back the same."""

import csv
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from typing import IO

import numpy as np

from hbench.contract import Dataset, Documents, Split
from hbench.data.tables.folder import table_files, taxonomy_files
from hbench.data.tables.table import ROLES
from hbench.data.wos import wos_files
from hbench.errors import UsageError
from hbench.labels import are_sets, label_pairs
from hbench.output import replacing
from hbench.taxonomy import Taxonomy


def write_dataset(dataset: Dataset, splits: Mapping[str, Split], folder: Path) -> list[Path]:
    """CSV tables of text and path or, for a set of vectors, an LSHTC task folder."""
    vectors = isinstance(splits["train"].documents, Documents)
    contents = dict(_lshtc_files(dataset, splits) if vectors else _table_files(dataset, splits))
    if folder.is_dir() and (taken := _data_files(folder, contents)):
        raise UsageError(f"{taken[0]} exists, and would mix with the export. Name another folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"Cannot write to {folder}: {error.strerror}.") from None
    with ExitStack() as drafts:  # No file appears until all are written.
        for name, rows in contents.items():
            _write(drafts.enter_context(replacing(folder / name)), rows, name.endswith(".csv"))
    return [folder / name for name in contents]


def _data_files(folder: Path, names: Iterable[str]) -> list[Path]:
    """Those that would be overwritten, or read with the export or in its place."""
    others = (*names, "train.txt", "validation.txt", "test.txt", "classDescr.txt")
    found = [*table_files(folder).values(), *taxonomy_files(folder), *wos_files(folder).values()]
    return found + [folder / name for name in others if (folder / name).exists()]


Rows = Iterable[Iterable[str]]


def _write(file: IO[str], rows: Rows, as_csv: bool) -> None:
    if as_csv:
        csv.writer(file).writerows(rows)
    else:
        file.writelines(" ".join(row) + "\n" for row in rows)


def _table_files(dataset: Dataset, splits: Mapping[str, Split]) -> Iterator[tuple[str, Rows]]:
    tree = dataset.taxonomy
    paths = [tree.path(node) for node in range(len(tree))]
    labels = list(map(Taxonomy.SEPARATOR.join, paths))
    # Where a name could be mistaken for a path, paths are written as JSON lists.
    marks = (">",) if tree.height > 1 else (">", "/", "::")
    if any(name[:1] in "[{" or mark in name for name in tree.names for mark in marks):
        labels = [_as_list(tree, node) for node in range(len(tree))]
    for name, split in splits.items():
        assert not isinstance(split.documents, Documents)
        if are_sets(split.labels):
            # Lists of lists are sets of paths in any taxonomy.
            cells = (
                json.dumps([paths[node] for node in nodes], ensure_ascii=False)
                for nodes in _sets(split)
            )
            yield f"{name}.csv", [("text", "labels"), *zip(split.documents, cells, strict=True)]
        else:
            rows = zip(split.documents, (labels[node] for node in split.labels), strict=True)
            yield f"{name}.csv", [("text", "path"), *rows]
    yield "taxonomy.csv", _code_book(dataset)
    yield "taxonomy.txt", ([label] for label in labels)


def _sets(split: Split) -> list[np.ndarray]:
    rows, nodes = label_pairs(split.labels)
    return np.split(nodes, np.searchsorted(rows, np.arange(1, len(split))))


def _code_book(dataset: Dataset) -> Rows:
    """A row for each node and parent or, where names repeat and so are no ids, for each path."""
    tree, described = dataset.taxonomy, dataset.descriptions or [""] * len(dataset.taxonomy)
    assert not isinstance(described, Documents)
    texts = [
        ("" if title == name else title, description)
        for name, title, description in zip(tree.names, tree.titles, described, strict=True)
    ]
    if len(set(tree.names)) == len(tree):
        names = (*tree.names, "")  # The virtual root is last, at -1.
        edges = sorted([*enumerate(tree.parents.tolist()), *map(tuple, tree.extra_edges.tolist())])
        return [ROLES, *((names[node], names[parent], *texts[node]) for node, parent in edges)]
    if not tree.is_tree:
        raise UsageError("A graph can be exported only if no two of its nodes share a name.")
    rows = ((_as_list(tree, node), *texts[node]) for node in range(len(tree)))
    return [("path", "title", "description"), *rows]


def _as_list(tree: Taxonomy, node: int) -> str:
    return json.dumps(tree.path(node), ensure_ascii=False)


def _lshtc_files(dataset: Dataset, splits: Mapping[str, Split]) -> Iterator[tuple[str, Rows]]:
    """Ids stand in for the names and terms that LSHTC's format cannot hold."""
    tree = dataset.taxonomy
    plain = len(set(tree.names)) == len(tree) and all(map(str.isdigit, tree.names))
    names = tree.names if plain else [str(node + 1) for node in range(len(tree))]

    def lines(documents: Documents, labels: Iterable[Iterable[int]], keep_empty: bool) -> Rows:
        terms, counts = documents.vocabulary, documents.counts
        if not all(map(str.isdigit, terms)):
            terms = [str(column + 1) for column in range(len(terms))]
        for label, (start, stop) in zip(labels, pairwise(counts.indptr), strict=True):
            pairs = zip(counts.indices[start:stop], counts.data[start:stop].tolist(), strict=True)
            if keep_empty or stop > start:
                yield [
                    ",".join(names[node] for node in label),
                    *(f"{terms[t]}:{n:f}".rstrip("0").rstrip(".") for t, n in pairs),
                ]

    for name, split in splits.items():
        assert isinstance(split.documents, Documents)
        yield f"{name}.txt", lines(split.documents, _sets(split), keep_empty=True)
    if isinstance(dataset.descriptions, Documents):
        yield "classDescr.txt", lines(dataset.descriptions, zip(range(len(tree))), keep_empty=False)
    chains = [tree.paths[leaf, : tree.depths[leaf]] for leaf in tree.leaves]
    chains += list(tree.extra_edges[:, ::-1])
    # Beside cat_hier.txt, feature 0 would be read as the document's number.
    first = splits["train"].documents
    assert isinstance(first, Documents)
    zero = [column for column, term in enumerate(first.vocabulary) if term == "0"]
    file = "hierarchy.txt" if first.counts[:, zero].nnz else "cat_hier.txt"
    yield file, ([names[node] for node in chain] for chain in chains)
