"""Prepared problems, kept under a hash of everything that went into them."""

import shutil
import tempfile
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from zipfile import BadZipFile

from hbench.caches import mark_in_use, trim
from hbench.data.archive import load_parts
from hbench.data.problem import ANSWERS_FILE, QUESTIONS_FILE, TASK_FILE, Problem
from hbench.data.sources import Source, hash_files
from hbench.errors import UsageError
from hbench.folders import cache_folder

_PACKAGE = Path(__file__).parents[1]
_CHECKSUM_FILE = "checksum"


def load_problem(source: Source, split: str, classes: int | None = None) -> Problem:
    """From the cache, unless the data, the code that prepares it or the cached copy has changed."""
    preparing_code = [*_PACKAGE.glob("data/**/*.py"), *_PACKAGE.glob("text/*.py")]
    preparing_code += [_PACKAGE / name for name in ("contract.py", "labels.py", "taxonomy.py")]
    inputs = (
        f"{source.name} {split} {classes} {source.revision} {hash_files(sorted(preparing_code))}"
    )
    folder = cache_folder() / "problems" / sha256(inputs.encode()).hexdigest()[:32]
    mark_in_use(folder)
    if not _is_whole(folder):
        try:
            _build(source, split, classes, folder)
        except OSError as error:
            mend = "Set HBENCH_CACHE to a folder with room that you can write to."
            raise UsageError(f"Cannot write the cache: {error}. {mend}") from None
        mark_in_use(folder)
        trim()
    return Problem.open(source.name, folder)


def cached_problem(name: str, fingerprint: str) -> Problem | None:
    """Data that has been used on this machine, wherever it was read from."""
    for answers in cache_folder().glob(f"problems/*/{ANSWERS_FILE}"):
        with suppress(OSError, BadZipFile, ValueError, KeyError):
            if load_parts(answers)["fingerprint"] == fingerprint and _is_whole(answers.parent):
                return Problem.open(name, answers.parent)
    return None


def _build(source: Source, split: str, classes: int | None, folder: Path) -> None:
    from hbench.data.preparation import prepare  # Slow to import, and needless on a cache hit.

    dataset = source.load()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch) / "draft"
        draft.mkdir()
        prepare(source.name, dataset, split, classes, draft, source.files)
        (draft / _CHECKSUM_FILE).write_bytes(_checksum(draft))
        # Another process may be building the same problem; its copy is as good as this one.
        if folder.exists() and not _is_whole(folder):
            shutil.rmtree(folder, ignore_errors=True)
        try:
            draft.rename(folder)
        except OSError:
            if not _is_whole(folder):
                raise


def _checksum(folder: Path) -> bytes:
    return hash_files(folder / name for name in (TASK_FILE, QUESTIONS_FILE, ANSWERS_FILE)).encode()


def _is_whole(folder: Path) -> bool:
    with suppress(OSError):
        return (folder / _CHECKSUM_FILE).read_bytes() == _checksum(folder)
    return False
