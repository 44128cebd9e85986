"""Writing a data set's splits and taxonomy for other programs. hbench reads them back the same."""

import csv
import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import IO

from hbench.contract import Dataset, Documents, Split
from hbench.errors import UsageError
from hbench.output import replacing
from hbench.taxonomy import Taxonomy


def write_dataset(dataset: Dataset, splits: Mapping[str, Split], folder: Path) -> list[Path]:
    """CSV tables of text and path or, for a set of vectors, an LSHTC task folder."""
    tree, vectors = dataset.taxonomy, isinstance(splits["train"].documents, Documents)
    contents = dict(_lshtc_files(dataset, splits) if vectors else _table_files(tree, splits))
    if taken := next((folder / name for name in contents if (folder / name).exists()), None):
        raise UsageError(f"{taken} exists. Remove it, or name another folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"Cannot write to {folder}: {error.strerror}.") from None
    for name, rows in contents.items():
        with replacing(folder / name) as file:
            _write(file, rows, name.endswith(".csv"))
    return [folder / name for name in contents]


Rows = Iterable[Iterable[str]]


def _write(file: IO[str], rows: Rows, as_csv: bool) -> None:
    if as_csv:
        csv.writer(file).writerows(rows)
    else:
        file.writelines(" ".join(row) + "\n" for row in rows)


def _table_files(tree: Taxonomy, splits: Mapping[str, Split]) -> Iterator[tuple[str, Rows]]:
    labels = [tree.label(node) for node in range(len(tree))]
    # Where a name could be mistaken for a path, paths are written as JSON lists.
    marks = (">",) if tree.height > 1 else (">", "/", "::")
    if any(mark in name for name in tree.names for mark in marks):
        labels = [json.dumps(tree.path(node), ensure_ascii=False) for node in range(len(tree))]
    for name, split in splits.items():
        assert not isinstance(split.documents, Documents)
        rows = zip(split.documents, (labels[node] for node in split.labels), strict=True)
        yield f"{name}.csv", [("text", "path"), *rows]
    yield "taxonomy.txt", ([label] for label in labels)


def _lshtc_files(dataset: Dataset, splits: Mapping[str, Split]) -> Iterator[tuple[str, Rows]]:
    """Ids stand in for the names and terms that LSHTC's format cannot hold."""
    tree = dataset.taxonomy
    plain = len(set(tree.names)) == len(tree) and all(map(str.isdigit, tree.names))
    names = tree.names if plain else [str(node + 1) for node in range(len(tree))]

    def lines(documents: Documents, labels: Iterable[int], keep_empty: bool) -> Rows:
        terms, counts = documents.vocabulary, documents.counts
        if not all(map(str.isdigit, terms)):
            terms = [str(column + 1) for column in range(len(terms))]
        for label, (start, stop) in zip(labels, pairwise(counts.indptr), strict=True):
            pairs = zip(counts.indices[start:stop], counts.data[start:stop].tolist(), strict=True)
            if keep_empty or stop > start:
                yield [
                    names[label],
                    *(f"{terms[t]}:{n:f}".rstrip("0").rstrip(".") for t, n in pairs),
                ]

    for name, split in splits.items():
        assert isinstance(split.documents, Documents)
        yield f"{name}.txt", lines(split.documents, split.labels, keep_empty=True)
    if isinstance(dataset.descriptions, Documents):
        yield "classDescr.txt", lines(dataset.descriptions, range(len(tree)), keep_empty=False)
    yield "cat_hier.txt", ([names[n] for n in tree.paths[leaf] if n >= 0] for leaf in tree.leaves)
