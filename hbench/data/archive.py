"""Documents as NumPy archives, which hold no code and open under any NumPy or SciPy."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from hbench.contract import Documents


def save_parts(path: Path, **parts: Any) -> None:
    """Save arrays, `Documents` (over one vocabulary) and JSON values under their names."""
    arrays: dict[str, Any] = {}
    values: dict[str, Any] = {"plain": {}, "texts": {}, "arrays": []}
    for name, part in parts.items():
        if isinstance(part, Documents):
            values["vocabulary"], values["texts"][name] = part.vocabulary, part.texts
            arrays |= {f"{name}.{field}": getattr(part.counts, field) for field in _CSR_FIELDS}
        elif isinstance(part, np.ndarray):
            values["arrays"].append(name)
            arrays[name] = part
        else:
            values["plain"][name] = part
    np.savez(path, json=np.frombuffer(json.dumps(values).encode(), np.uint8), **arrays)


def load_parts(path: Path) -> dict[str, Any]:
    with np.load(path) as arrays:
        values = json.loads(arrays["json"].tobytes())
        parts = values["plain"] | {name: arrays[name] for name in values["arrays"]}
        for name, texts in values["texts"].items():
            from scipy.sparse import csr_matrix  # Slow to import, and only workers need it.

            data, indices, ends = (arrays[f"{name}.{field}"] for field in _CSR_FIELDS)
            shape = len(ends) - 1, len(values["vocabulary"])
            counts = csr_matrix((data, indices, ends), shape=shape)
            parts[name] = Documents(counts, values["vocabulary"], texts)
    return dict(parts)


_CSR_FIELDS = ("data", "indices", "indptr")
