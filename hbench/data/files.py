"""Reading a user's file as text."""

import gzip
import os
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hbench.errors import UsageError

STANDARD_INPUT = Path("-")
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1251", "cp1252")
_SAMPLE_BYTES = 16 * 2**20


def read_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    """The file's lines, unpacked if its name ends in .gz, with every line ending as `\\n`."""
    import chardet  # Cached data needs none of it.

    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        if path == STANDARD_INPUT:
            yield from os.fdopen(
                sys.stdin.fileno(), encoding=encoding or "utf-8-sig", closefd=False
            )
            return
        with opener(path, "rb") as file:
            sample = b"" if encoding else file.read(_SAMPLE_BYTES)
        found = chardet.detect(sample, max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS)
        encoding = encoding or found["encoding"] or "utf-8"
        with opener(path, "rt", encoding=encoding) as file:
            yield from filter(None, [file.readline().removeprefix("\ufeff")])
            yield from file
    except (UnicodeError, LookupError) as error:
        raise UsageError(f"{path} is not text in {encoding}: {error}. Pass --encoding.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise UsageError(f"Cannot read {path}: {getattr(error, 'strerror', 0) or error}.") from None


def bad_line(path: Path | str, line: int, cause: str) -> UsageError:
    return UsageError(f"{path}, line {line}: {cause}")
