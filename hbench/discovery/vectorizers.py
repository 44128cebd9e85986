"""Finding a vectoriser by name, from inside a worker."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import cloudpickle

from hbench.discovery.plugins import Plugin, file_plugin, installed_plugins
from hbench.errors import UsageError, suggestion

_ANY_MODEL = "sentence-transformers"


def find_vectorizer(name: str) -> Callable[..., Any]:
    """A registered name, a .py file, or the name or folder of a sentence-transformers model."""
    if name.endswith(".py"):
        return _from_file(name)
    installed = installed_plugins()
    # The entry points of that name come first, so that the others seldom need importing.
    named = [plugin for point, plugin in installed if point == name]
    # The catalog refuses a clash with a bundled one, whose survey is kept and would outlast it.
    named = [plugin for plugin in named if plugin.bundled] or named
    registries = {plugin: plugin.registry("vectorizers") for plugin in named}
    if not any(name in registry for registry in registries.values()):
        for _, plugin in installed:
            with suppress(Exception):
                registries[plugin] = plugin.registry("vectorizers")
    claimants = [plugin for plugin, registry in registries.items() if name in registry]
    if len(claimants) > 1:
        raise UsageError(claimed_twice("vectoriser", name, claimants))
    if claimants:
        return registries[claimants[0]][name]
    known = {each for registry in registries.values() for each in registry}
    hint = suggestion(name, known)
    if Path(name).expanduser().is_dir() or "/" in name or ("-" in name and not hint):
        return partial(find_vectorizer(_ANY_MODEL), name)
    raise UsageError(
        f"There is no vectoriser {name!r}.{hint} Give a sentence-transformers model's name or "
        f"folder, a .py file, or one of: {', '.join(sorted(known))}."
    )


def claimed_twice(kind: str, name: str, plugins: Iterable[Plugin]) -> str:
    claimants = " and ".join(sorted(map(str, plugins)))
    return f"The {kind} {name!r} is claimed by {claimants}. Uninstall or rename one."


def _from_file(name: str) -> Callable[..., Any]:
    plugin: Plugin = file_plugin(name)
    found = list(plugin.registry("vectorizers").values())
    if len(found) != 1:
        raise UsageError(f"{name} must register one vectoriser, in hbench_vectorizers().")
    cloudpickle.register_pickle_by_value(plugin.module())  # Predict's worker does not import it.
    return found[0]
