"""Storable objects as JSON and arrays, and back through their constructors.

A field's annotation says which classes it may hold, and a tag in the file only chooses among those.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, fields
from functools import cache
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints
from zipfile import ZipFile

import cloudpickle
import msgspec
import numpy as np
from scipy.sparse import csr_matrix

from hbench.errors import UsageError
from hbench.models.archive import Members, new_member
from hbench.models.arrays import check_array, checked_matrix
from hbench.models.installed import Installed
from hbench.stored import Array, Foreign, tag_of

STATE = "state.json"


class NeedsTrust(Exception):
    """Reading or using it could run any code."""


class Newer(Exception):
    """It was written by a later release than the one that is installed."""


class _Object(msgspec.Struct, forbid_unknown_fields=True):
    tag: str
    version: int
    fields: dict[str, Any]


class Member(msgspec.Struct, forbid_unknown_fields=True):
    """An array, a pickle or a folder in the zip."""

    tag: str
    member: str


class _Matrix(msgspec.Struct, forbid_unknown_fields=True):
    tag: str
    shape: tuple[int, int]
    arrays: tuple[Member, Member, Member]


class Encoder:
    """Without `trust`, it refuses what could be read only on trust."""

    def __init__(self, archive: ZipFile, trust: bool = True) -> None:
        self._archive, self._trust, self._installed = archive, trust, Installed()

    def write(self, state: Mapping[str, Any]) -> None:
        self._archive.writestr(STATE, json.dumps(state, default=self._encoded))

    def pickled(self, value: Any) -> dict[str, str]:
        if not self._trust:
            raise NeedsTrust
        name = f"pickles/{len(self._archive.filelist)}"
        with new_member(self._archive, name) as file:
            cloudpickle.dump(value, file)
        return {"tag": "$pickle", "member": name}

    def _encoded(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, np.ndarray):
            name = f"arrays/{len(self._archive.filelist)}.npy"
            with new_member(self._archive, name) as file:
                np.save(file, value, allow_pickle=False)
            return {"tag": "$array", "member": name}
        if isinstance(value, csr_matrix):
            arrays = value.data[: value.nnz], value.indices[: value.nnz], value.indptr
            return {"tag": "$csr", "shape": value.shape, "arrays": arrays}
        cls: Any = type(value)
        if not (tag := tag_of(cls)):
            raise TypeError(
                f"a {cls.__name__} cannot be stored: make it hbench.storable, or annotate its "
                "field hbench.Pickled"
            )
        if getattr(value, "runs_code", False) and not self._trust:
            raise NeedsTrust
        hints = _hints(cls)
        for name in getattr(value, "__dict__", {}).keys() - hints.keys():
            if not name.startswith("_"):
                raise TypeError(
                    f"{cls.__name__}.{name} would be lost: declare it as hbench.state()"
                )
        found = {name: self._field(getattr(value, name), hint) for name, hint in hints.items()}
        return {"tag": tag.name, "version": tag.version, "fields": found}

    def _field(self, value: Any, hint: Any) -> Any:
        if not (foreign := _mark(hint, Foreign)):
            return value
        tag, kind = tag_of(type(value)), foreign.unless_among
        known = tag and kind and self._installed.tagged(kind, tag.name) is type(value)
        return value if known else self.pickled(value)


class Decoder:
    """For a model over a taxonomy of so many `nodes`. Damage is a ValueError that names a field."""

    def __init__(
        self, members: Members, nodes: int, trust: bool, installed: Installed | None = None
    ) -> None:
        self._members, self._nodes, self._trust = members, nodes, trust
        self._installed = installed or Installed()

    def decode(self, value: Any, hint: Any) -> Any:
        if _is_json(hint):
            return msgspec.convert(value, hint, str_keys=True)
        if foreign := _mark(hint, Foreign):
            return self._foreign(value, foreign)
        options = get_args(hint) if get_origin(hint) in (Union, UnionType) else [hint]
        for option in options:
            if tag_in(value) and tag_in(value) == _tag_for(option):
                return self._tagged(value, option)
        *others, last = [each for each in options if not _tag_for(each)] or [None]
        for option in others:
            try:
                return self.decode(value, option)
            except msgspec.ValidationError:
                continue
        if get_origin(last) in (list, tuple, dict, Sequence, Mapping):
            return self._collection(value, get_origin(last), get_args(last))
        if last and _is_json(last) and not tag_in(value):
            return self.decode(value, last)
        wanted = " or ".join(_tag_for(each) or getattr(each, "__name__", "") for each in options)
        raise ValueError(f"expected {wanted}, got {tag_in(value) or type(value).__name__}")

    def unpickled(self, value: Any) -> Any:
        if not self._trust:
            raise NeedsTrust
        with self._members.open(msgspec.convert(value, Member).member) as file:
            return cloudpickle.load(file)

    def _foreign(self, value: Any, foreign: Foreign) -> Any:
        if tag_in(value) == "$pickle":
            return self.unpickled(value)
        if not foreign.unless_among:
            raise ValueError("expected a pickle")
        tag = msgspec.convert(value, _Object).tag
        if not (cls := self._installed.tagged(foreign.unless_among, tag)):
            raise ImportError(f"the one that has {tag!r} among its {foreign.unless_among}")
        return self._object(value, cls)

    def _collection(self, value: Any, kind: Any, items: tuple[Any, ...]) -> Any:
        if kind in (dict, Mapping):
            found = msgspec.convert(value, dict[items[0], Any], str_keys=True)  # type: ignore[valid-type]
            return {key: self.decode(each, items[1]) for key, each in found.items()}
        values = msgspec.convert(value, list)
        hints = items if kind is tuple and ... not in items else items[:1] * len(values)
        decoded = [self.decode(each, hint) for each, hint in zip(values, hints, strict=True)]
        return tuple(decoded) if kind is tuple else decoded

    def _tagged(self, value: Any, hint: Any) -> Any:
        if tag_of(hint):
            return self._object(value, hint)
        if tag_in(value) == "$array":
            array = self._members.array(msgspec.convert(value, Member).member)
        else:
            matrix = msgspec.convert(value, _Matrix)
            data, indices, ends = (self._members.array(each.member) for each in matrix.arrays)
            array = checked_matrix(data, indices, ends, matrix.shape)
        if wanted := _mark(hint, Array):
            check_array(array, wanted, self._nodes)
        return array

    def _object(self, value: Any, cls: Any) -> Any:
        stored, hints = msgspec.convert(value, _Object), _hints(cls)
        given = _current(stored, cls)
        for name in given.keys() - hints.keys():
            raise ValueError(f"{stored.tag} has the unknown field {name!r}")
        arguments: dict[str, Any] = {}
        learned: dict[str, Any] = {}
        for field in fields(cls):
            name, hint = field.name, hints[field.name]
            if name in given:
                try:
                    (arguments if field.init else learned)[name] = self.decode(given[name], hint)
                except UsageError:
                    raise
                except (ValueError, msgspec.ValidationError) as error:
                    raise ValueError(f"{stored.tag}.{name}: {error}") from None
            # No default stands in for a foreign object: the constructor might go and find one.
            elif field.default is field.default_factory is MISSING or _mark(hint, Foreign):
                raise ValueError(f"{stored.tag} lacks the field {name!r}")
        built = cls(**arguments)
        for name, each in learned.items():
            object.__setattr__(built, name, each)
        if getattr(built, "runs_code", False) and not self._trust:
            raise NeedsTrust
        if hasattr(built, "check_state"):
            built.check_state(self._nodes)
        return built


def tag_in(value: Any) -> str | None:
    tag = value.get("tag") if isinstance(value, dict) else None
    return tag if isinstance(tag, str) else None


def _current(stored: _Object, cls: Any) -> dict[str, Any]:
    """The fields as this version of the class has them."""
    tag = tag_of(cls)
    assert tag
    if stored.version > tag.version:
        raise Newer(f"version {stored.version} of {tag.name!r}")
    if stored.version == tag.version:
        return stored.fields
    if not hasattr(cls, "upgrade_state"):
        raise ValueError(f"version {stored.version} of {tag.name!r} can no longer be read")
    return dict(cls.upgrade_state(stored.version, stored.fields))


@cache
def _hints(cls: Any) -> dict[str, Any]:
    # hbench.Vectors is a string, which names these.
    hints = get_type_hints(cls, None, {"np": np, "csr_matrix": csr_matrix}, include_extras=True)
    return {field.name: hints[field.name] for field in fields(cls)}


def _mark(hint: Any, kind: type) -> Any:
    return next((mark for mark in getattr(hint, "__metadata__", ()) if type(mark) is kind), None)


def _tag_for(hint: Any) -> str | None:
    cls = get_args(hint)[0] if get_origin(hint) is Annotated else hint
    if tag := tag_of(cls):
        return tag.name
    return (
        "$array" if np.ndarray in (cls, get_origin(cls)) else "$csr" if cls is csr_matrix else None
    )


@cache
def _is_json(hint: Any) -> bool:
    return not (_tag_for(hint) or _mark(hint, Foreign)) and all(map(_is_json, get_args(hint)))
