"""Ending a command cleanly on a signal, a closed pipe or a full disk."""

import errno
import io
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from hbench.errors import UsageError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_CLOSED_PIPE = 141  # What a shell reports of any other program.


class _StandardOutput(io.FileIO):
    """Tells its own failure from another file's, and reports it once."""

    failed = False

    def write(self, data: Any) -> int:
        if self.failed:
            return len(data)
        try:
            return super().write(data)
        except OSError as error:
            self.failed = True
            if isinstance(error, BrokenPipeError):
                raise SystemExit(_CLOSED_PIPE) from None
            raise UsageError(f"Cannot write to standard output: {error.strerror}.") from None


@contextmanager
def checked_writes() -> Iterator[None]:
    """Gives a write that finds no room a message with its cause."""
    stdout = sys.stdout
    if isinstance(stdout, io.TextIOWrapper):
        if not stdout.isatty():
            file = io.BufferedWriter(_StandardOutput(stdout.fileno(), "w", closefd=False))
            stdout = io.TextIOWrapper(file, stdout.encoding, line_buffering=stdout.write_through)
        # A name that the terminal's encoding lacks should not cost the whole table.
        stdout.reconfigure(errors="replace")
        sys.stdout = stdout
    try:
        yield
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        what = error.filename or "a temporary file"
        mend = "Make room, or set TMPDIR to a folder that has it."
        raise UsageError(f"Cannot write {what}: {error.strerror}. {mend}") from None
    finally:
        if stdout:
            stdout.flush()


@contextmanager
def stopping_on_signals() -> Iterator[None]:
    """SIGTERM and SIGHUP unwind as Ctrl-C does, which removes drafts and temporary files."""
    received: list[int] = []

    def stop(number: int, _: object) -> None:
        received.append(number)
        if len(received) == 1:  # A second must not cut the cleaning short.
            raise KeyboardInterrupt

    for name in ("SIGTERM", "SIGHUP"):
        # Windows has no SIGHUP, and under nohup it stays ignored.
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, stop)
    try:
        yield
    finally:
        if received:
            sys.exit(128 + received[0])
