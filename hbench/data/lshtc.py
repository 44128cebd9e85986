"""LSHTC task folders: a line is `label id:count ...`."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hbench.contract import Dataset, Documents, Split
from hbench.data.files import bad_line, read_lines
from hbench.data.hierarchy import read_cat_hier
from hbench.errors import UsageError

_TERMS = re.compile(r"(?:\d{1,8}+:\d{1,15}+(?:\.\d++)?+(?:\s++|$))*+", re.ASCII)
_HIDDEN_LABEL = "0"
_DOCUMENT_NUMBER = 0


class _Vectors(NamedTuple):
    labels: np.ndarray
    ends: np.ndarray
    ids: np.ndarray
    counts: np.ndarray


def lshtc_files(folder: Path) -> dict[str, Path]:
    """The task's files by role, or nothing if this is not an LSHTC task folder."""
    files = {role: folder / f"{role}.txt" for role in (*Dataset.SPLITS, "classDescr")}
    files = {role: path for role, path in files.items() if path.is_file()}
    if not files:
        return {}
    if "train" not in files:
        if not {"validation", "test"} <= files.keys():
            raise UsageError(f"{folder} has no train.txt, so there is nothing to learn from.")
        files["train"] = files.pop("validation")
    for place in (folder, folder.resolve().parent):
        if (place / "cat_hier.txt").is_file():
            return files | {"hierarchy": place / "cat_hier.txt"}
    raise UsageError(f"{folder} needs its taxonomy: put cat_hier.txt in it or beside it.")


def read_lshtc(files: dict[str, Path], encoding: str | None = None) -> Dataset:
    from scipy.sparse import csr_matrix  # Slow to import, and needless on a cache hit.

    hierarchy = read_cat_hier(files["hierarchy"], encoding)
    taxonomy = hierarchy.taxonomy
    nodes = {name: node for node, name in enumerate(taxonomy.names)}
    parts = {
        role: _read_vectors(path, nodes, encoding)
        for role, path in files.items()
        if role != "hierarchy" and not (role == "test" and _labels_are_hidden(path, encoding))
    }
    if "test" in files and not parts.keys() & {"test", "validation"}:
        raise UsageError(f"The labels in {files['test']} are all 0. Add validation.txt to score.")
    counted = zip(parts.items(), _counted(list(parts.values())), strict=True)
    splits = {role: Split(documents, part.labels) for (role, part), documents in counted}
    if (described := splits.pop("classDescr", None)) is None:
        return Dataset(taxonomy, splits, note=hierarchy.note)
    assert isinstance(described.documents, Documents)
    lines = np.arange(len(described))
    by_node = csr_matrix(
        (np.ones(len(lines)), (described.labels, lines)), (len(taxonomy), len(lines))
    )
    descriptions = Documents(by_node @ described.documents.counts, described.documents.vocabulary)
    return Dataset(taxonomy, splits, descriptions, note=hierarchy.note)


def parse_documents(path: Path, lines: list[str], first: int) -> Documents:
    """Lines to predict, whose labels are ignored. `first` is the number of the first."""
    terms = ("".join(line.split(maxsplit=1)[1:]) for line in lines)
    rows = [_numbers(path, number, each) for number, each in enumerate(terms, start=first)]
    return _counted([_vectors([], rows)])[0]


def _labels_are_hidden(path: Path, encoding: str | None) -> bool:
    return all(line.split()[:1] in ([], [_HIDDEN_LABEL]) for line in read_lines(path, encoding))


def _read_vectors(path: Path, nodes: dict[str, int], encoding: str | None) -> _Vectors:
    labels, rows = [], []
    for number, line in enumerate(read_lines(path, encoding), start=1):
        if line.isspace():
            continue
        label, terms, *_ = *line.split(maxsplit=1), ""
        if "," in label:
            raise bad_line(path, number, "this document has several labels; hbench needs one.")
        if label not in nodes:
            raise bad_line(path, number, f"category {label[:40]!r} is not in cat_hier.txt.")
        labels.append(nodes[label])
        rows.append(_numbers(path, number, terms))
    if not rows:
        raise UsageError(f"{path} has no documents.")
    return _vectors(labels, rows)


def _numbers(path: Path, line: int, terms: str) -> np.ndarray:
    """Ids and counts in turn."""
    if not _TERMS.fullmatch(terms):
        found = next((term for term in terms.split() if not _TERMS.fullmatch(term)), terms)
        raise bad_line(path, line, f"expected id:count, the id under 10^8, not {found[:40]!r}.")
    number_type = float if "." in terms else int  # Integers parse several times as fast.
    return np.fromstring(terms.replace(":", " "), number_type, sep=" ")


def _vectors(labels: list[int], rows: list[np.ndarray]) -> _Vectors:
    return _Vectors(
        np.array(labels, np.int32),
        np.cumsum([0, *(len(row) // 2 for row in rows)]),
        np.concatenate([row[::2] for row in rows], dtype=np.int32, casting="unsafe"),
        np.concatenate([row[1::2] for row in rows], dtype=np.float32),
    )


def _counted(parts: list[_Vectors]) -> list[Documents]:
    from scipy.sparse import csr_matrix  # Slow to import, and needless on a cache hit.

    column_of = np.zeros(max(part.ids.max(initial=0) for part in parts) + 1, np.int32)
    for part in parts:
        column_of[part.ids] = 1
    column_of[_DOCUMENT_NUMBER] = 1  # So that a file is the same with it and without.
    ids = np.flatnonzero(column_of)
    column_of[ids] = np.arange(len(ids))
    vocabulary = [str(term) for term in ids.tolist()]

    def counted(part: _Vectors) -> Documents:
        values = np.where(part.ids == _DOCUMENT_NUMBER, 0, part.counts)
        counts = csr_matrix(
            (values, column_of[part.ids], part.ends), (len(part.ends) - 1, len(ids))
        )
        counts.sum_duplicates()
        counts.eliminate_zeros()
        return Documents(counts, vocabulary)

    return list(map(counted, parts))
