"""The processor and the cores that workers may use."""

import os
import platform
import re
import subprocess
import sys
from contextlib import suppress
from functools import cache
from math import ceil
from pathlib import Path

import psutil

from hbench.workers.cgroups import cpu_quota


def core_ids() -> list[int]:
    if hasattr(os, "sched_getaffinity"):
        return sorted(os.sched_getaffinity(0))
    return list(range(psutil.cpu_count() or 1))


def usable_cores() -> int:
    """How many can be kept busy, within a container's quota."""
    return ceil(min(len(core_ids()), cpu_quota()))


@cache
def processor() -> str:
    with suppress(OSError, subprocess.SubprocessError):
        if sys.platform == "darwin":
            command = ["sysctl", "-n", "machdep.cpu.brand_string"]
            return subprocess.check_output(command, text=True).strip()
        if model := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            return model[1]
    return platform.processor() or platform.machine()
