"""The versions of installed libraries."""

import platform
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib.metadata import Distribution, PackageNotFoundError, distributions, version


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
