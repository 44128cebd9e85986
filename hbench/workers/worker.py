"""A fresh process that does one job: `python -m hbench.workers.worker EVENTS_FILE [MODULE...]`.

It imports the modules, and unpickles its job from standard input. It appends its events to the file
as lines of JSON, which leaves both output streams to the plugin.
"""

import faulthandler
import gc
import json
import os
import pickle
import sys
import time
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

from hbench.workers.protocol import Channel, Event


def main(events_file: Path, modules: list[str]) -> None:
    faulthandler.enable()
    with suppress(OSError):  # If memory runs out all the same, Linux should kill this process.
        Path("/proc/self/oom_score_adj").write_text("1000")
    worker = os.getpid()
    with events_file.open("ab", buffering=0) as events:

        def write(event: Event) -> None:
            if os.getpid() == worker:
                events.write(json.dumps(event, default=vars).encode() + b"\n")

        try:
            channel = Channel(write, _import(modules))
            channel.send("ready")
            job = pickle.load(sys.stdin.buffer)
            channel.send("done", resolve_name(job.function)(job, channel))
        except BaseException as error:
            traceback.print_exc()
            status = "memory" if isinstance(error, MemoryError) else "error"
            write(Event("failed", (status, _summary(error))))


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
