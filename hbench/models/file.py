"""A model file: a zip of a manifest and the folder that the method saved."""

import json
import os
import sys
import tempfile
import zlib
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import msgspec
import numpy as np

from hbench.discovery.plugins import Plugin
from hbench.errors import UsageError
from hbench.models.calibration import Calibration
from hbench.models.fitted import Fitted
from hbench.models.state import NeedsTrust
from hbench.output import is_zip_with, replacing
from hbench.taxonomy import Taxonomy
from hbench.text.counts import Vocabulary

FORMAT = 1
_MANIFEST = "hbench-model.json"
_DAMAGE = (BadZipFile, zlib.error, KeyError, ValueError, TypeError, AttributeError, EOFError)


@dataclass(frozen=True)
class Manifest:
    method: str
    params: dict[str, Any]
    plugin: dict[str, Any]
    names: Sequence[str]
    parents: list[int]
    vocabulary: Sequence[str]
    text_columns: Sequence[str]
    has_texts: bool
    calibration: dict[str, Any]


def write_model(path: Path, manifest: Manifest, saved: Path) -> None:
    with replacing(path, "wb") as file, ZipFile(file, "w", strict_timestamps=False) as archive:
        archive.writestr(_MANIFEST, json.dumps({"format": FORMAT, **vars(manifest)}))
        for part in sorted(saved.rglob("*")):
            archive.write(part, "model" / part.relative_to(saved))


def is_model(path: Path) -> bool:
    return is_zip_with(path, _MANIFEST)


class ModelFile:
    """What a file holds, loaded. Only with `trust` may loading it run code."""

    def __init__(self, path: str | os.PathLike[str], trust: bool) -> None:
        # Kept for as long as the model, since a plugin may read its files late.
        self._folder = tempfile.TemporaryDirectory(prefix="hbench-")
        try:
            with ZipFile(Path(path).expanduser()) as archive:
                self.manifest = _manifest(path, json.loads(archive.read(_MANIFEST)), trust)
                archive.extractall(self._folder.name)
            self.taxonomy = Taxonomy(tuple(self.manifest.names), np.array(self.manifest.parents))
            self.calibration = msgspec.convert(self.manifest.calibration, Calibration)
            self.vocabulary = Vocabulary(self.manifest.vocabulary)
            plugin = Plugin(**self.manifest.plugin)
            with redirect_stdout(sys.stderr):
                classes = {} if plugin.bundled else plugin.registry("classifiers")
                saved = Path(self._folder.name) / "model"
                self.fitted = Fitted.load(plugin, classes.get(self.manifest.method), saved, trust)
        except UsageError:
            raise
        except NeedsTrust:
            raise _untrusted(path, "a learner or vectoriser that") from None
        except ImportError as error:
            raise UsageError(f"{path} needs a plugin that is not installed: {error}.") from None
        except OSError as error:
            raise UsageError(f"Cannot read {error.filename or path}: {error.strerror}.") from None
        except _DAMAGE as error:
            raise UsageError(f"{path} is not an hbench model, or is damaged: {error}") from None


def _manifest(path: str | os.PathLike[str], fields: dict[str, Any], trust: bool) -> Manifest:
    if fields.pop("format") > FORMAT:
        raise UsageError(f"{path} was written by a newer hbench. Upgrade to open it.")
    manifest = Manifest(**fields)
    if not (trust or Plugin(**manifest.plugin).bundled):
        raise _untrusted(path, f"{manifest.method!r}, which")
    return manifest


def _untrusted(path: str | os.PathLike[str], holding: str) -> UsageError:
    return UsageError(
        f"{path} holds {holding} is not bundled with hbench, so loading it can run any code. "
        "Pass --trust if you know where it came from."
    )
