"""hbench's own objects as JSON and arrays. Unlike a pickle, reading one runs no code from it.

Anyone else's object within them is pickled, and such a file is read only on trust.
"""

import json
from importlib import import_module
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile

import cloudpickle
import numpy as np
from scipy.sparse import csr_matrix

from hbench.data.archive import read_array, write_array

_OWN_MODULES = ("hbench_plugins.", "hbench.kernels.", "hbench.text.", "hbench.vectors.")


class NeedsTrust(Exception):
    """Reading or using it could run any code."""


def save_state(value: Any, path: Path | IO[bytes]) -> None:
    with ZipFile(path, "w") as archive:

        def encode(item: Any) -> Any:
            if isinstance(item, np.generic):
                return item.item()
            if isinstance(item, np.ndarray):
                name = str(len(archive.filelist))
                write_array(archive, name, item)
                return {"array": name}
            if isinstance(item, csr_matrix):
                return {"csr": [item.data, item.indices, item.indptr], "shape": item.shape}
            if type(item).__module__.startswith(_OWN_MODULES):
                return {"class": [type(item).__module__, type(item).__name__], "state": vars(item)}
            name = f"{len(archive.filelist)}.pickle"
            with archive.open(name, "w", force_zip64=True) as file:
                cloudpickle.dump(item, file)
            return {"pickle": name}

        archive.writestr("state.json", json.dumps(value, default=encode))


def load_state(path: Path, trust: bool = False) -> Any:
    with ZipFile(path) as archive:

        def decode(item: dict[str, Any]) -> Any:
            if item.keys() == {"array"}:
                return read_array(archive, item["array"])
            if item.keys() == {"csr", "shape"}:
                matrix = csr_matrix(tuple(item["csr"]), shape=tuple(item["shape"]))
                matrix.check_format(full_check=True)  # Kernels trust its indices.
                return matrix
            if item.keys() == {"class", "state"}:
                instance: Any = object.__new__(_own_class(*item["class"]))
                vars(instance).update(item["state"])
                if getattr(instance, "runs_code", False) and not trust:
                    raise NeedsTrust
                return instance
            if item.keys() == {"pickle"}:
                if not trust:
                    raise NeedsTrust
                with archive.open(item["pickle"]) as file:
                    return cloudpickle.load(file)
            return item

        return json.loads(archive.read("state.json"), object_hook=decode)


def _own_class(module: str, name: str) -> type:
    found = getattr(import_module(module), name) if module.startswith(_OWN_MODULES) else None
    if not isinstance(found, type) or found.__module__ != module:
        raise ValueError(f"{module}.{name} is not one of hbench's own classes")
    return found
