"""Reading a user's file as text."""

import gzip
import io
import zlib
from pathlib import Path

import chardet

from hbench.errors import UsageError

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1251", "cp1252")


def open_text(path: Path) -> io.TextIOWrapper:
    """The file's text, unpacked if its name ends in .gz, with every line ending as `\\n`."""
    try:
        content = path.read_bytes()
        if path.suffix.lower() == ".gz":
            content = gzip.decompress(content)
    except (OSError, EOFError, zlib.error) as error:
        raise UsageError(f"Cannot read {path}: {getattr(error, 'strerror', 0) or error}.") from None
    encoding = chardet.detect(
        content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS, no_match_encoding=None
    )["encoding"]
    if encoding is None:
        raise UsageError(f"{path} is not text that hbench can read. Save it as UTF-8 text.")
    return io.TextIOWrapper(io.BytesIO(content), encoding)


def bad_line(path: Path, line: int, cause: str) -> UsageError:
    return UsageError(f"{path}, line {line}: {cause}")
