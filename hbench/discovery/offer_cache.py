"""What the bundled plugins offer, remembered so that a command need not import them to ask."""

import json
import os
import sys
from contextlib import suppress
from hashlib import sha256
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import msgspec

from hbench.compiled_cache import numba_folder
from hbench.discovery.offers import Offer
from hbench.discovery.plugins import Plugin
from hbench.errors import UsageError
from hbench.folders import cache_folder
from hbench.output import replacing
from hbench.workers.machine import processor


def cached_offers(plugins: list[Plugin]) -> dict[Plugin, list[Offer]]:
    found: dict[Plugin, list[Offer]] = {}
    state = _state() if plugins else None
    for plugin in plugins:
        with suppress(OSError, ValueError):
            then, offers = json.loads(_file(plugin).read_bytes())
            if then == state:
                found[plugin] = msgspec.convert(offers, list[Offer])
    return found


def cache_offers(found: dict[Plugin, list[Offer]]) -> None:
    state = _state() if found else None
    for plugin, offers in found.items():
        with suppress(OSError, UsageError):
            _file(plugin).parent.mkdir(parents=True, exist_ok=True)
            with replacing(_file(plugin)) as file:
                json.dump([state, offers], file, default=vars)


def _file(plugin: Plugin) -> Path:
    environment = sha256(os.fsencode(sys.prefix)).hexdigest()[:16]
    return cache_folder() / "offers" / environment / f"{plugin.target}.json"


def _state() -> str:
    """It covers numba's cache too: introspection also compiles the kernels, which no run should."""
    specs = filter(None, map(find_spec, ("hbench", "hbench_plugins")))
    packages = [Path(folder) for spec in specs for folder in spec.submodule_search_locations or ()]
    sources = sorted(file for package in packages for file in package.rglob("*.py"))
    folder = numba_folder()
    compiled = sorted([*folder.glob("*.nbi"), *folder.glob("kernels_*/*.nbi")]) if folder else []
    stamps = [
        (file, (stat := file.stat()).st_mtime_ns, stat.st_size) for file in sources + compiled
    ]
    facts = stamps, sys.version, version("hbench"), version("numba"), processor()
    return sha256(repr(facts).encode()).hexdigest()
