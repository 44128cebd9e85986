"""A fresh process that does one job: `python -m hbench.workers.worker EVENTS_FILE [MODULE...]`.

It imports the modules, and reads its job from standard input. It reports by appending lines of JSON
to the file, which leaves both output streams to the plugin.
"""

import faulthandler
import gc
import json
import os
import sys
import time
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from typing import Any


def main(events_file: Path, modules: list[str]) -> None:
    faulthandler.enable()
    with suppress(OSError):  # If memory runs out all the same, Linux should kill this process.
        Path("/proc/self/oom_score_adj").write_text("1000")
    worker = os.getpid()
    with events_file.open("ab", buffering=0) as events:

        def tell(event: str, **details: Any) -> None:
            if os.getpid() == worker:
                events.write(json.dumps({"event": event, **details}).encode() + b"\n")

        try:
            head_start = _import(modules)
            tell("ready")
            job = json.load(sys.stdin) | {"import_seconds": head_start}
            tell("done", **resolve_name(job["function"])(job, tell))
        except BaseException as error:
            traceback.print_exc()
            tell("failed", error=_summary(error), out_of_memory=isinstance(error, MemoryError))


def _import(modules: list[str]) -> dict[str, float]:
    """The seconds that each took."""
    gc.disable()  # Imports make many objects and little garbage.
    seconds = {}
    for name in modules:
        start = time.perf_counter()
        import_module(name)
        seconds[name] = time.perf_counter() - start
    gc.freeze()
    gc.enable()
    return seconds


def _summary(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return f"the plugin exited with code {error.code or 0}"
    return f"{type(error).__name__}: {error}".removesuffix(": ")


if __name__ == "__main__":
    (events_name, *names), sys.argv[1:] = sys.argv[1:], []
    main(Path(events_name), names)
    os._exit(0)  # A plugin's leftover threads must not keep the process alive.
