"""Documents in a zip of .npy and JSON, which holds no code and opens under any NumPy or SciPy."""

import json
from io import BufferedReader
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np

from hbench.contract import Documents

_CSR_FIELDS = ("data", "indices", "indptr")
_TEXTS_PER_LINE = 2000  # So that no second copy of them all is ever in memory.


def save_parts(path: Path, **parts: Any) -> None:
    """Save arrays, `Documents` (over one vocabulary) and JSON values under their names."""
    index: dict[str, Any] = {"plain": {}, "documents": {}, "arrays": []}
    with ZipFile(path, "w") as archive:
        for name, part in parts.items():
            if isinstance(part, Documents):
                index["vocabulary"] = part.vocabulary
                index["documents"][name] = part.texts is not None
                for field in _CSR_FIELDS:
                    write_array(archive, f"{name}.{field}", getattr(part.counts, field))
                with archive.open(f"{name}.texts", "w", force_zip64=True) as file:
                    for start in range(0, len(texts := part.texts or ()), _TEXTS_PER_LINE):
                        file.write(
                            f"{json.dumps(texts[start : start + _TEXTS_PER_LINE])}\n".encode()
                        )
            elif isinstance(part, np.ndarray):
                index["arrays"].append(name)
                write_array(archive, name, part)
            else:
                index["plain"][name] = part
        archive.writestr("index.json", json.dumps(index))


def load_parts(path: Path) -> dict[str, Any]:
    with ZipFile(path) as archive:
        index = json.loads(archive.read("index.json"))
        parts = index["plain"] | {name: read_array(archive, name) for name in index["arrays"]}
        for name, has_texts in index["documents"].items():
            from scipy.sparse import csr_matrix  # Slow to import, and only workers need it.

            data, indices, ends = (read_array(archive, f"{name}.{field}") for field in _CSR_FIELDS)
            counts = csr_matrix((data, indices, ends), (len(ends) - 1, len(index["vocabulary"])))
            lines = archive.open(f"{name}.texts")
            texts = [text for line in BufferedReader(lines) for text in json.loads(line)]  # type: ignore[type-var]
            parts[name] = Documents(counts, index["vocabulary"], texts if has_texts else None)
    return dict(parts)


def write_array(archive: ZipFile, name: str, array: np.ndarray) -> None:
    with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
        np.save(file, array, allow_pickle=False)


def read_array(archive: ZipFile, name: str) -> np.ndarray:
    with archive.open(f"{name}.npy") as file:
        return np.lib.format.read_array(file)
