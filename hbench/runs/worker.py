"""A fresh process that does one job: `python -m hbench.runs.worker JOB_FILE`.

It reports by appending lines of JSON to a file, which leaves both output streams to the plugin.
"""

import faulthandler
import json
import os
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import Any


def main(job_file: Path) -> None:
    faulthandler.enable()
    with suppress(OSError):  # If memory runs out all the same, Linux should kill this process.
        Path("/proc/self/oom_score_adj").write_text("1000")
    job = json.loads(job_file.read_text())
    worker = os.getpid()
    with Path(job["events"]).open("ab", buffering=0) as events:

        def tell(event: str, **details: Any) -> None:
            if os.getpid() == worker:
                events.write(json.dumps({"event": event, **details}).encode() + b"\n")

        try:
            tell("done", **resolve_name(job["function"])(job, tell))
        except BaseException as error:
            traceback.print_exc()
            tell("failed", error=_summary(error), out_of_memory=isinstance(error, MemoryError))


def _summary(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return f"the plugin exited with code {error.code or 0}"
    return f"{type(error).__name__}: {error}".removesuffix(": ")


if __name__ == "__main__":
    main(Path(sys.argv.pop()))
    os._exit(0)  # A plugin's leftover threads must not keep the process alive.
