"""A model file: a zip of a manifest and a fitted method. docs/model-files.md describes it."""

import io
import json
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal
from zipfile import ZipFile

import cloudpickle
import msgspec

from hbench.contract import RANKED, Documents
from hbench.discovery.parts import implementation
from hbench.discovery.plugins import Plugin
from hbench.errors import UsageError
from hbench.models import format_1
from hbench.models.answers import Answer
from hbench.models.archive import Members, new_member
from hbench.models.calibration import Calibration, SetCalibration
from hbench.models.fitted import OWN_FOLDER, STATE_ZIP, Fitted
from hbench.models.installed import Installed
from hbench.models.state import STATE, NeedsTrust, Newer
from hbench.output import is_zip_with, replacing
from hbench.taxonomy import Taxonomy
from hbench.text.counts import Vocabulary

FORMAT = 2
_MANIFEST = "hbench-model.json"
_COPIED_BYTES = 2**20


class Manifest(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    method: str
    params: dict[str, Any]
    plugin: dict[str, str | None]
    taxonomy: dict[str, Any]
    vocabulary: Sequence[str]
    text_columns: Sequence[str]
    has_texts: bool
    calibration: dict[str, Any]
    multilabel: bool = False
    """Whether it gives sets of labels, and so has a `SetCalibration`."""
    ranked: Annotated[int, msgspec.Meta(ge=1)] = RANKED
    """How many places of a ranking the calibration was shown."""
    tokenizer: Literal[1] = 1
    """The rules by which `hbench.text.tokens` cut the vocabulary. Other rules need a new number."""


class _Taxonomy(msgspec.Struct, forbid_unknown_fields=True):
    names: tuple[str, ...]
    parents: list[Annotated[int, msgspec.Meta(ge=-1, lt=2**31)]]
    titles: tuple[str, ...] = ()
    extra_edges: Sequence[tuple[int, int]] = ()


def write_model(path: Path, manifest: Manifest, saved: Path) -> None:
    """`saved` is the folder that `Fitted.save` wrote."""
    with replacing(path, "wb") as file, ZipFile(file, "w", strict_timestamps=False) as archive:
        described = {"format": FORMAT, **msgspec.structs.asdict(manifest)}
        archive.writestr(_MANIFEST, json.dumps(described))
        with ZipFile(saved / STATE_ZIP) as state:
            for name in state.namelist():
                with state.open(name) as source, new_member(archive, name) as copy:
                    shutil.copyfileobj(source, copy, _COPIED_BYTES)
        _add_own_folder(archive, saved / OWN_FOLDER)


def _add_own_folder(archive: ZipFile, folder: Path) -> None:
    for part in sorted(folder.rglob("*")):
        archive.write(part, OWN_FOLDER / part.relative_to(folder))


def is_model(path: Path) -> bool:
    return is_zip_with(path, _MANIFEST)


class ModelFile:
    """What a file holds, loaded. Only with `trust` may loading it run code.

    With `mapped`, its arrays are read from the file as they are needed, so it must not change.
    """

    def __init__(self, path: str | os.PathLike[str], trust: bool, mapped: bool = False) -> None:
        self._path, self._trust = os.fspath(path), trust
        self._own_folder: Path | None = None
        with self._explaining(), ZipFile(Path(path).expanduser()) as archive:
            members, installed = Members(archive, mapped), Installed()
            described, state = _in_this_format(members)
            self.manifest = msgspec.convert(described, Manifest)
            tree = msgspec.convert(self.manifest.taxonomy, _Taxonomy)
            self.taxonomy = Taxonomy(**msgspec.structs.asdict(tree))
            self.calibration = _calibration(self.manifest)
            self.calibration.validate(self.taxonomy, len(self.manifest.vocabulary))
            self.vocabulary = Vocabulary(self.manifest.vocabulary)
            method, unpack = self._method(installed), partial(self._unpack, members)
            self.fitted = Fitted.decode(state, members, method, unpack, trust, installed)
            self.fitted.depth = self.manifest.ranked
            if self.fitted.nodes != len(self.taxonomy):
                raise ValueError("its method was fitted to another taxonomy")

    def answer(self, documents: Documents) -> Answer:
        """For documents that are counted over `vocabulary`."""
        try:
            return self.fitted.answer(documents)
        except UsageError:
            raise
        except Exception as error:
            # Parts that are each sound may yet not fit together, which the kernels then refuse.
            raise UsageError(
                f"{self._path} is damaged, or its method failed: {_cause(error)}"
            ) from error

    def __getstate__(self) -> dict[str, Any]:
        """A method with a `load` of its own travels as the files that it saved."""
        fitted, files = self.fitted, None
        if self._own_folder:
            fitted, files = replace(fitted, classifier=None), io.BytesIO()
            with ZipFile(files, "w", strict_timestamps=False) as archive:
                _add_own_folder(archive, self._own_folder)
        return vars(self) | {"fitted": cloudpickle.dumps(fitted), "_own_folder": files}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        method = self._method(Installed())  # First, since the pickle may name a .py file's module.
        self.fitted = cloudpickle.loads(state["fitted"])
        if files := state["_own_folder"]:
            folder = self._unpack(Members(ZipFile(files)), OWN_FOLDER)
            self.fitted.classifier = implementation(method).load(folder)

    def _method(self, installed: Installed) -> Any:
        name, plugin = self.manifest.method, msgspec.convert(self.manifest.plugin, Plugin)
        if plugin.package is not None:
            found = installed.method(name, plugin.package)
        elif self._trust:
            found = plugin.registry("classifiers").get(name)
        else:
            raise NeedsTrust
        if found is None:
            raise ImportError(f"{name!r}, of {plugin.package or plugin}")
        return found

    def _unpack(self, members: Members, prefix: str) -> Path:
        """The folder lasts as long as the model, since a plugin may read its files late."""
        try:
            folder = tempfile.mkdtemp(prefix="hbench-")
            remove = weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
            try:
                self._own_folder = members.unpack(prefix, Path(folder))
                return self._own_folder
            except BaseException:
                remove()
                raise
        except OSError as error:
            raise UsageError(
                f"Cannot unpack {self._path} into the temporary folder: {error.strerror}. "
                "Name another with TMPDIR."
            ) from None

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        path = self._path
        try:
            yield
        except UsageError:
            raise
        except NeedsTrust:
            raise UsageError(
                f"{path} holds a pickle or names code outside the installed plugins, so loading "
                "it can run any code. Pass --trust if you know where it came from."
            ) from None
        except Newer as error:
            raise UsageError(
                f"{path} was written by a newer hbench or plugin: it has {error}. "
                "Upgrade to open it."
            ) from None
        except ImportError as error:
            raise UsageError(f"{path} needs a plugin that is not installed: {error}.") from None
        except Exception as error:
            if isinstance(error, OSError) and error.filename:
                raise UsageError(f"Cannot read {error.filename}: {error.strerror}.") from None
            raise UsageError(
                f"{path} is not an hbench model, or is damaged: {_cause(error)}"
            ) from error


def _in_this_format(members: Members) -> tuple[dict[str, Any], Any]:
    """The fields of the manifest and of the state."""
    described = msgspec.convert(json.loads(members.read(_MANIFEST)), dict[str, Any])
    number = msgspec.convert(described.pop("format", None), Annotated[int, msgspec.Meta(ge=1)])
    if number > FORMAT:
        raise Newer(f"format {number}")
    if number == 1:
        return format_1.converted(described, members)
    return described, json.loads(members.read(STATE))


def _calibration(manifest: Manifest) -> Calibration | SetCalibration:
    kind: type[Calibration | SetCalibration] = (
        SetCalibration if manifest.multilabel else Calibration
    )
    for name in manifest.calibration.keys() - {field.name for field in fields(kind)}:
        raise ValueError(f"its calibration has the unknown field {name!r}")
    return msgspec.convert(manifest.calibration, kind)


def _cause(error: Exception) -> str:
    plain = isinstance(error, ValueError | msgspec.ValidationError)
    return str(error) if plain else f"{type(error).__name__}: {error}"
