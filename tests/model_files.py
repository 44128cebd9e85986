"""Taking model files apart and putting them together."""

import io
import json
import tempfile
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest

from fixtures.write_models import install_third_party
from hbench.models.file import ModelFile, write_model
from support import ROOT

FORMAT_1 = ROOT / "tests/fixtures/format-1"


@contextmanager
def third_party_installed(folder):
    install_third_party(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        patch.setenv("PYTHONPATH", str(folder))
        yield folder


def in_format_2(path, folder):
    """The same model, as it is saved today."""
    file, saved = ModelFile(path, trust=True), Path(tempfile.mkdtemp(dir=folder), "saved")
    file.fitted.save(type(file.fitted.classifier), saved)
    write_model(saved.with_name("model.hb"), file.manifest, saved)
    return saved.with_name("model.hb")


def contents(path):
    """Each member as a JSON value, an array or bytes."""
    readers = {".json": json.loads, ".npy": lambda content: np.load(io.BytesIO(content))}
    with ZipFile(path) as archive:
        return {n: readers.get(Path(n).suffix, bytes)(archive.read(n)) for n in archive.namelist()}


def written(members, path):
    with ZipFile(path, "w") as archive:
        for name, member in members.items():
            with archive.open(name, "w") as file:
                if isinstance(member, np.ndarray):
                    np.save(file, member)
                else:
                    file.write(member if isinstance(member, bytes) else json.dumps(member).encode())
    return path
