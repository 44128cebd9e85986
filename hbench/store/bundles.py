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
from hbench.labels import Predictions, matrix_of_sizes
from hbench.metrics import RANKING_DEPTH
from hbench.output import is_zip_with
from hbench.records import Outcome, Run

FORMAT = 2
"""A bundle without sets of labels is written as format 1, which an older hbench reads."""
MAX_UNPACKED_BYTES = 2**30
MAX_INDEX_BYTES = 2**25
_INDEX = "hbench-bundle.json"
_MAX_INTEGER = 2**53


class _Entry(msgspec.Struct):
    run: Run
    places: Annotated[int, msgspec.Meta(ge=0, le=RANKING_DEPTH)]
    """How many nodes are ranked for each document; 0 for a plain answer."""
    nodes: Annotated[int, msgspec.Meta(ge=1, lt=2**31)] | None = None
    """For sets of labels, the size of the taxonomy."""


class _Version(msgspec.Struct):
    format: int


class _Index(_Version):
    entries: list[_Entry]
    failures: list[Run] = []


def write_bundle(file: IO[bytes], outcomes: Sequence[Outcome]) -> None:
    entries: list[dict[str, object]] = []
    failures = []
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        for run, predicted in outcomes:
            fields = replace(run, id=None).as_dict()
            if predicted is None:
                failures.append(fields)
            else:
                entries.append({"run": fields, **_write(archive, len(entries), predicted)})
        version = FORMAT if any("nodes" in entry for entry in entries) else 1
        index = {"format": version, "entries": entries, "failures": failures}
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
                Outcome(_plausible(entry.run, True), _read(archive, number, entry))
                for number, entry in enumerate(whole.entries)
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


def _write(archive: ZipFile, number: int, predicted: Predictions) -> dict[str, int]:
    """Returns the fields of its `_Entry`."""

    def write(suffix: str, integers: np.ndarray) -> None:
        archive.writestr(f"{number}{suffix}.i32", integers.astype("<i4").tobytes())

    chosen, fields = predicted.chosen, {"places": 0}
    if predicted.ranking is not None:
        write("", ranking := predicted.ranking[:, :RANKING_DEPTH])
        fields["places"] = ranking.shape[1]
    if not isinstance(chosen, np.ndarray):
        write(".sets", chosen.indices)
        write(".sizes", np.diff(chosen.indptr))
        fields["nodes"] = chosen.shape[1]
    elif predicted.ranking is None:
        write("", chosen)
    return fields


def _read(archive: ZipFile, number: int, entry: _Entry) -> Predictions:
    def read(suffix: str) -> np.ndarray:
        return np.frombuffer(_member(archive, f"{number}{suffix}.i32"), "<i4")

    ranking = read("").reshape(-1, entry.places) if entry.places else None
    if not entry.nodes:
        return Predictions.of_one_label(read("") if ranking is None else ranking)
    ids, sizes = read(".sets"), read(".sizes")
    if (sizes < 0).any() or sizes.sum() != len(ids):
        raise ValueError("the sizes of a run's sets do not add up")
    return Predictions(matrix_of_sizes(ids, sizes, entry.nodes), ranking)


def _plausible(run: Run, scored: bool) -> Run:
    figures = [run.seed, run.threads, run.models or 0, run.model_bytes or 0]
    figures += [each or 0 for cost in (run.fit, run.predict) if cost for each in astuple(cost)]
    if (run.status == "ok") != scored or not all(0 <= figure < _MAX_INTEGER for figure in figures):
        raise ValueError("a run has a status or a figure that no finished run can have")
    return run
