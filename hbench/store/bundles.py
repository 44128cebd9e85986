"""Result bundles: a zip of runs as JSON, with each one's predictions as 32-bit integers."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import astuple, replace
from pathlib import Path
from typing import IO, Annotated
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import msgspec
import numpy as np

from hbench.errors import UsageError
from hbench.metrics import RANKING_DEPTH
from hbench.output import is_zip_with
from hbench.records import Outcome, Run

FORMAT = 1
MAX_UNPACKED_BYTES = 2**30
MAX_INDEX_BYTES = 2**25
_INDEX = "hbench-bundle.json"
_MAX_INTEGER = 2**53


class _Entry(msgspec.Struct):
    run: Run
    places: Annotated[int, msgspec.Meta(ge=0, le=RANKING_DEPTH)]
    """How many nodes are ranked for each document; 0 for a plain answer."""


class _Version(msgspec.Struct):
    format: int


class _Index(_Version):
    entries: list[_Entry]
    failures: list[Run] = []


def write_bundle(file: IO[bytes], outcomes: Sequence[Outcome]) -> None:
    entries: list[object] = []
    failures = []
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        for run, nodes in outcomes:
            fields = replace(run, id=None).as_dict()
            if nodes is None:
                failures.append(fields)
                continue
            archive.writestr(f"{len(entries)}.i32", nodes.astype("<i4").tobytes())
            entries.append({"run": fields, "places": nodes.shape[1] if nodes.ndim == 2 else 0})
        index = {"format": FORMAT, "entries": entries, "failures": failures}
        archive.writestr(_INDEX, json.dumps(index, indent=1))


def is_bundle(path: Path) -> bool:
    return is_zip_with(path, _INDEX)


def read_bundle(path: Path) -> list[Outcome]:
    try:
        with ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            if unpacked > MAX_UNPACKED_BYTES or archive.getinfo(_INDEX).file_size > MAX_INDEX_BYTES:
                raise UsageError(f"{path} unpacks past the limit of 1 GB, or 32 MB of run records.")
            index = _member(archive, _INDEX)
            if msgspec.json.decode(index, type=_Version).format > FORMAT:
                raise UsageError(f"{path} was written by a newer hbench. Upgrade to import it.")
            whole = msgspec.json.decode(index, type=_Index)
            scored = (
                _outcome(e, _member(archive, f"{n}.i32")) for n, e in enumerate(whole.entries)
            )
            return [*scored, *(Outcome(_plausible(run, False), None) for run in whole.failures)]
    except UsageError:
        raise
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except (BadZipFile, zlib.error, KeyError, ValueError, EOFError, RuntimeError) as error:
        raise UsageError(f"{path} is not an hbench bundle, or is damaged: {error}") from None


def _member(archive: ZipFile, name: str) -> bytes:
    """Never more than the size that the archive declares."""
    with archive.open(name) as member:
        return member.read(archive.getinfo(name).file_size + 1)


def _outcome(entry: _Entry, content: bytes) -> Outcome:
    run, nodes = _plausible(entry.run, True), np.frombuffer(content, "<i4")
    return Outcome(run, nodes.reshape(-1, entry.places) if entry.places else nodes)


def _plausible(run: Run, scored: bool) -> Run:
    figures = [run.seed, run.threads, run.models or 0, run.model_bytes or 0]
    figures += [figure for cost in (run.fit, run.predict) if cost for figure in astuple(cost)]
    if (run.status == "ok") != scored or not all(0 <= figure < _MAX_INTEGER for figure in figures):
        raise ValueError("a run has a status or a figure that no finished run can have")
    return run
