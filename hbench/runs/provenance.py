"""What a run records of its surroundings, and what it must not."""

import getpass
import os
import platform
import re
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib.metadata import Distribution, PackageNotFoundError, distributions, version
from pathlib import Path
from typing import Any

import psutil

_NAME = r"""[^\s"'/\\:,;()\[\]<>]+"""
_FOLDERS = re.compile(rf"""(?<![\w/.\\])(?:[A-Za-z]:)?[/\\]+(?:{_NAME}[/\\]+)+""")
_TRACEBACK_FOLDERS = re.compile(r'(?<=File ")[^"\n]*[/\\]')
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]+@")
_SECRET_NAME = re.compile(r"(^|_)(password|passwd|secret|api_?key)$|(hf|auth|access|api)_token$")
# These name nobody, and are also ordinary words of a log.
_GENERIC_NAMES = {"root", "user", "admin", "runner", "localhost", "node", "test"}


def core_ids() -> list[int]:
    if hasattr(os, "sched_getaffinity"):
        return sorted(os.sched_getaffinity(0))
    return list(range(psutil.cpu_count() or 1))


def usable_cores() -> int:
    return len(core_ids())


@cache
def processor() -> str:
    with suppress(OSError, subprocess.SubprocessError):
        if sys.platform == "darwin":
            command = ["sysctl", "-n", "machdep.cpu.brand_string"]
            return subprocess.check_output(command, text=True).strip()
        if model := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            return model[1]
    return platform.processor() or platform.machine()


def library_versions(modules: Iterable[str]) -> dict[str, str]:
    """Of Python, hbench and the distributions that provide these top-level modules."""
    loaded = {name for name in modules if not name.startswith("_")}
    used = dict(_name_and_version(dist) for dist, provided in _distributions() if provided & loaded)
    return installed_versions(["python", "hbench"]) | dict(sorted(used.items()))


def installed_versions(libraries: Iterable[str]) -> dict[str, str]:
    """Of those that are installed, with Python counted as one."""
    found = {}
    for name in libraries:
        with suppress(PackageNotFoundError):
            found[name] = platform.python_version() if name == "python" else version(name)
    return found


@cache
def _name_and_version(distribution: Distribution) -> tuple[str, str]:
    metadata = distribution.metadata
    return metadata["Name"], metadata["Version"]


@cache
def _distributions() -> list[tuple[Distribution, set[str]]]:
    # importlib's packages_distributions() answers this too, but takes half a second.
    top_level = re.compile(r"^(\w+)(?:/|\.py,)", re.MULTILINE)
    return [(d, set(top_level.findall(d.read_text("RECORD") or ""))) for d in distributions()]


def anonymous(text: str, params: dict[str, Any] | None = None) -> str:
    """Without folders, credentials, secret parameters, or the names of this host and user."""
    for name, value in (params or {}).items():
        if _is_secret(name, value):
            text = text.replace(value, "***")
    text = _CREDENTIALS.sub("***@", text)
    if len(home := str(Path("~").expanduser())) > 1:
        text = re.sub(rf"(?<![\w/]){re.escape(home)}\b", "/home/~", text)
    text = _FOLDERS.sub(".../", _TRACEBACK_FOLDERS.sub(".../", text))
    names = {platform.node()}
    with suppress(OSError, KeyError):
        names.add(getpass.getuser())
    for name in names - _GENERIC_NAMES - {""}:
        text = re.sub(rf"\b{re.escape(name)}\b", "***", text)
    return text.encode(errors="backslashreplace").decode().replace("\0", "")


def anonymous_params(value: Any, name: str = "") -> Any:
    """As `anonymous`, for a JSON value. A path keeps a hash, so that two stay two rows."""
    if isinstance(value, dict):
        return {key: anonymous_params(item, key) for key, item in value.items()}
    if isinstance(value, list):
        return [anonymous_params(item, name) for item in value]
    if not isinstance(value, str):
        return value
    if _is_secret(name, value):
        return "***"
    if Path(value).is_absolute() and Path(value).name:
        return f".../{Path(value).name}#{sha256(os.fsencode(value)).hexdigest()[:6]}"
    return _CREDENTIALS.sub("***@", value)


def _is_secret(name: str, value: Any) -> bool:
    return bool(value and isinstance(value, str) and _SECRET_NAME.search(name.lower()))
