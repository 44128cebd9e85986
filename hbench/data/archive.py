"""Documents in a zip of .npy, JSON and UTF-8, which opens under any NumPy or SciPy."""

import json
from collections.abc import Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np

from hbench.contract import Documents

_CSR_FIELDS = ("data", "indices", "indptr")
_TEXTS_PER_BLOCK = 2000  # So that no second copy of them all is ever in memory.


def save_parts(path: Path, **parts: Any) -> None:
    """Save arrays, CSR matrices, `Documents` (over one vocabulary) and JSON values by name."""
    index: dict[str, Any] = {"plain": {}, "documents": {}, "arrays": [], "matrices": {}}
    with ZipFile(path, "w") as archive:
        for name, part in parts.items():
            if isinstance(part, Documents):
                index["vocabulary"] = part.vocabulary
                index["documents"][name] = part.texts is not None
                _write_matrix(archive, name, part.counts)
                _write_texts(archive, name, part.texts or ())
            elif hasattr(part, "indptr"):
                index["matrices"][name] = part.shape[1]
                _write_matrix(archive, name, part)
            elif isinstance(part, np.ndarray):
                index["arrays"].append(name)
                write_array(archive, name, part)
            else:
                index["plain"][name] = part
        archive.writestr("index.json", json.dumps(index))


def load_parts(path: Path, *only: str) -> dict[str, Any]:
    """All the parts or, besides the JSON values, `only` these."""
    with ZipFile(path) as archive:
        index = json.loads(archive.read("index.json"))
        arrays, matrices, documents = (
            [name for name in index[kind] if name in only or not only]
            for kind in ("arrays", "matrices", "documents")
        )
        parts = index["plain"] | {name: read_array(archive, name) for name in arrays}
        parts |= {name: _read_matrix(archive, name, index["matrices"][name]) for name in matrices}
        for name in documents:
            counts = _read_matrix(archive, name, len(index["vocabulary"]))
            texts = _read_texts(archive, name) if index["documents"][name] else None
            parts[name] = Documents(counts, index["vocabulary"], texts)
    return dict(parts)


def _write_matrix(archive: ZipFile, name: str, matrix: Any) -> None:
    for field in _CSR_FIELDS:
        write_array(archive, f"{name}.{field}", getattr(matrix, field))


def _read_matrix(archive: ZipFile, name: str, width: int) -> Any:
    from scipy.sparse import csr_matrix  # Slow to import, and most commands need none.

    data, indices, ends = (read_array(archive, f"{name}.{field}") for field in _CSR_FIELDS)
    return csr_matrix((data, indices, ends), (len(ends) - 1, width))


def _write_texts(archive: ZipFile, name: str, texts: Sequence[str]) -> None:
    sizes: list[int] = []
    with archive.open(f"{name}.texts", "w", force_zip64=True) as file:
        for start in range(0, len(texts), _TEXTS_PER_BLOCK):
            block = list(map(str.encode, texts[start : start + _TEXTS_PER_BLOCK]))
            sizes += map(len, block)
            file.write(b"".join(block))
    write_array(archive, f"{name}.sizes", np.array(sizes, np.int64))


def _read_texts(archive: ZipFile, name: str) -> list[str]:
    sizes, texts = read_array(archive, f"{name}.sizes").tolist(), []
    with archive.open(f"{name}.texts") as file:
        for start in range(0, len(sizes), _TEXTS_PER_BLOCK):
            ends = [0, *accumulate(sizes[start : start + _TEXTS_PER_BLOCK])]
            block = file.read(ends[-1])
            texts += [block[first:last].decode() for first, last in pairwise(ends)]
    return texts


def write_array(archive: ZipFile, name: str, array: np.ndarray) -> None:
    with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
        np.save(file, array, allow_pickle=False)


def read_array(archive: ZipFile, name: str) -> np.ndarray:
    with archive.open(f"{name}.npy") as file:
        return np.lib.format.read_array(file)
