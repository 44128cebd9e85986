"""LSHTC task folders: a line is `label id:count ...`."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hbench.contract import Dataset, Documents, Split
from hbench.data.files import bad_line, open_text
from hbench.data.hierarchy import read_hierarchy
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


def read_lshtc(files: dict[str, Path]) -> Dataset:
    from scipy.sparse import csr_matrix  # Slow to import, and needless on a cache hit.

    taxonomy = read_hierarchy(files["hierarchy"])
    nodes = {name: node for node, name in enumerate(taxonomy.names)}
    parts = {
        role: _read_vectors(path, nodes)
        for role, path in files.items()
        if role != "hierarchy" and not (role == "test" and _labels_are_hidden(path))
    }
    if "test" in files and not parts.keys() & {"test", "validation"}:
        raise UsageError(f"The labels in {files['test']} are all 0. Add validation.txt to score.")
    column_of = np.zeros(max(part.ids.max(initial=0) for part in parts.values()) + 1, np.int32)
    for part in parts.values():
        column_of[part.ids] = 1
    ids = np.flatnonzero(column_of)
    column_of[ids] = np.arange(len(ids))
    vocabulary = [str(term) for term in ids.tolist()]

    def counted(part: _Vectors) -> csr_matrix:
        values = np.where(part.ids == _DOCUMENT_NUMBER, 0, part.counts)
        shape = len(part.labels), len(ids)
        counts = csr_matrix((values, column_of[part.ids], part.ends), shape=shape)
        counts.sum_duplicates()
        counts.eliminate_zeros()
        return counts

    descriptions = None
    if described := parts.pop("classDescr", None):
        lines = np.arange(len(described.labels))
        shape = len(taxonomy), len(lines)
        by_node = csr_matrix((np.ones(len(lines)), (described.labels, lines)), shape=shape)
        descriptions = Documents(by_node @ counted(described), vocabulary)
    splits = {
        role: Split(Documents(counted(part), vocabulary), part.labels)
        for role, part in parts.items()
    }
    return Dataset(taxonomy, splits, descriptions)


def _labels_are_hidden(path: Path) -> bool:
    return all(line.split()[:1] in ([], [_HIDDEN_LABEL]) for line in open_text(path))


def _read_vectors(path: Path, nodes: dict[str, int]) -> _Vectors:
    labels, rows = [], []
    for number, line in enumerate(open_text(path), start=1):
        if line.isspace():
            continue
        label, terms, *_ = *line.split(maxsplit=1), ""
        if "," in label:
            raise bad_line(path, number, "this document has several labels; hbench needs one.")
        if label not in nodes:
            raise bad_line(path, number, f"category {label[:40]!r} is not in cat_hier.txt.")
        if not _TERMS.fullmatch(terms):
            found = next((term for term in terms.split() if not _TERMS.fullmatch(term)), terms)
            raise bad_line(
                path, number, f"expected id:count, the id under 10^8, not {found[:40]!r}."
            )
        labels.append(nodes[label])
        number_type = float if "." in terms else int  # Integers parse several times as fast.
        rows.append(np.fromstring(terms.replace(":", " "), number_type, sep=" "))
    if not rows:
        raise UsageError(f"{path} has no documents.")
    return _Vectors(
        np.array(labels, np.int32),
        np.cumsum([0, *(len(row) // 2 for row in rows)]),
        np.concatenate([row[::2] for row in rows], dtype=np.int32, casting="unsafe"),
        np.concatenate([row[1::2] for row in rows], dtype=np.float32),
    )
