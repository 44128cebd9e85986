"""Writing a file without risk to what was there. Every file that a user names goes through here."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

from hbench.errors import UsageError

_HEAD_BYTES = 1024


def checked_output(
    name: str | os.PathLike[str],
    kind: str,
    is_of_kind: Callable[[Path], bool],
    inputs: Iterable[Path] = (),
) -> Path:
    """A path for `replacing`, which holds no input and nothing but an earlier output of its kind.

    Call it before the work, so that a refusal wastes none. `kind` reads as in "is not a model".
    """
    path = Path(name).expanduser()
    if any(_same_file(path, each) for each in inputs):
        raise UsageError(f"{path} is also an input of this command. Name another file.")
    if path.is_dir() or not os.access(path if path.exists() else _target(path).parent, os.W_OK):
        raise UsageError(f"Cannot write {path}. Name a file in a folder that you can write to.")
    if path.is_file() and path.stat().st_size and not is_of_kind(path):
        raise UsageError(f"{path} exists and is not {kind}. Name another file, or remove it.")
    return path


def is_zip_with(path: Path, member: str) -> bool:
    with suppress(BadZipFile, OSError), ZipFile(path) as archive:
        return member in archive.namelist()
    return False


def starts_with(path: Path, *openings: bytes) -> bool:
    """In any letter case, and after any white space."""
    with suppress(OSError), path.open("rb") as file:
        return file.read(_HEAD_BYTES).lstrip().lower().startswith(tuple(map(bytes.lower, openings)))
    return False


@contextmanager
def replacing(path: Path, mode: str = "w") -> Iterator[IO[Any]]:
    """A file that takes the place of `path` only once it is whole. Its mode and links stay."""
    options: dict[str, Any] = {} if "b" in mode else {"encoding": "utf-8", "newline": ""}
    try:
        if path.exists() and not path.is_file():  # Such as /dev/null or a pipe, which must stay.
            with path.open(mode, **options) as file:
                yield file
            return
        with _draft_of(_target(path)) as draft, draft.open(mode, **options) as file:
            yield file
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None


@contextmanager
def _draft_of(target: Path) -> Iterator[Path]:
    draft = target.with_name(f".hbench-{os.urandom(6).hex()}.part")
    before = target.stat() if target.exists() else None
    try:
        draft.touch(0o600 if before else 0o666, exist_ok=False)
        yield draft
        if before and before.st_nlink > 1:  # Renaming would part it from its other names.
            shutil.copyfile(draft, target)
            return
        if before:
            with suppress(AttributeError, PermissionError):
                os.chown(draft, before.st_uid, before.st_gid)
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        with suppress(OSError):
            draft.unlink()


def _target(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _same_file(first: Path, second: Path) -> bool:
    return first.is_file() and second.is_file() and first.samefile(second)
