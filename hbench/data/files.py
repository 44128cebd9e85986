"""Reading a user's file as text."""

import bz2
import gzip
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from hbench.errors import UsageError

STANDARD_INPUT = Path("-")
_UNDECODED = re.compile("[\udc80-\udcff]")
_WIDE = re.compile("\0[^\0]\0")  # UTF-16 without its mark can be valid UTF-8.
_SAMPLE_LINES = 1000
_HEAD_LINES = 100
_UNPACKERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open}


def read_lines(
    path: Path, encoding: str | None = None, option: str = "--encoding"
) -> Iterator[str]:
    """The file's lines, unpacked if its name ends in .gz or .bz2, with every line ending as `\\n`.

    It is opened once, so it may be a pipe. `option` is how the user would give `encoding`.
    """
    try:
        with _opened(path, encoding or "utf-8-sig") as file:
            decoded = 0
            for number, line in enumerate(file, start=1):
                unusual = not line.isascii()
                if (unusual and _UNDECODED.search(line)) or (number == 1 and _WIDE.search(line)):
                    mend = _mend(chain([line], file), decoded, encoding, option)
                    raise bad_line(
                        path, number, f"this is not text in {encoding or 'UTF-8'}. {mend}"
                    )
                decoded += unusual
                # Files that were joined with `cat` each bring their byte-order mark.
                if line := line.removeprefix("\ufeff"):
                    yield line
    except LookupError:
        raise UsageError(f"There is no text encoding {encoding!r}. Check {option}.") from None
    except UnicodeError as error:
        raise UsageError(f"{path} is not text in {encoding}: {error}. Check {option}.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise UsageError(f"Cannot read {path}: {getattr(error, 'strerror', 0) or error}.") from None


class TextFile:
    """A file whose first lines can be looked at before it is read, even if it is a pipe."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path, self._encoding = path, encoding
        self._once = path == STANDARD_INPUT or path.is_fifo()
        self._rest = read_lines(path, encoding)

    @cached_property
    def head(self) -> list[str]:
        lines = self._rest if self._once else self.lines()
        return list(islice(lines, _HEAD_LINES))

    def lines(self) -> Iterator[str]:
        if self._once:
            return chain(self.head, self._rest)
        return read_lines(self.path, self._encoding)


def bad_line(path: Path | str, line: int, cause: str) -> UsageError:
    return UsageError(f"{path}, line {line}: {cause}")


def _opened(path: Path, encoding: str) -> IO[str]:
    # Bad bytes are let through as surrogates, so that their line is known.
    if unpack := _UNPACKERS.get(path.suffix.lower()):
        return unpack(path, "rt", encoding=encoding, errors="surrogateescape")
    piped = path == STANDARD_INPUT
    source = sys.stdin.fileno() if piped else path
    return open(source, encoding=encoding, errors="surrogateescape", closefd=not piped)


def _mend(rest: Iterable[str], decoded: int, encoding: str | None, option: str) -> str:
    """`decoded` counts the earlier lines that were beyond ASCII and in good order."""
    import chardet  # Slow to import, and only for this message.

    if encoding:
        return f"Mend the line, or check {option}."
    sample = [line for line in islice(rest, _SAMPLE_LINES) if not line.isascii() or "\0" in line]
    bad = [line for line in sample if _UNDECODED.search(line) or "\0" in line]
    # Any code page would accept such a file, and garble all its good lines.
    if decoded + len(sample) - len(bad) >= len(bad):
        return "Other lines are, so mend this one."
    name = chardet.detect("".join(sample).encode(errors="surrogateescape"))["encoding"]
    if not name or name.lower().startswith(("utf-8", "ascii")):
        return f"Save the file as UTF-8, or name its encoding with {option}."
    return f"Save the file as UTF-8 or, if it is in {name}, add {option} {name.lower()}"
