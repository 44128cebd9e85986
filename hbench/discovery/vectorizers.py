"""Finding a vectoriser by name, from inside a worker."""

from collections.abc import Callable, Iterator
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
    known = []
    for registered, constructor in _registered(name):
        if registered == name:
            return constructor
        known.append(registered)
    hint = suggestion(name, known)
    if Path(name).expanduser().is_dir() or "/" in name or ("-" in name and not hint):
        return partial(find_vectorizer(_ANY_MODEL), name)
    raise UsageError(
        f"There is no vectoriser {name!r}.{hint} Give a sentence-transformers model's name or "
        f"folder, a .py file, or one of: {', '.join(sorted(set(known)))}."
    )


def _registered(name: str) -> Iterator[tuple[str, Callable[..., Any]]]:
    """The entry point of that name comes first, so that the others seldom need importing."""
    for point, plugin in sorted(installed_plugins(), key=lambda each: each[0] != name):
        with suppress(*[] if point == name else [Exception]):
            yield from plugin.registry("vectorizers").items()


def _from_file(name: str) -> Callable[..., Any]:
    plugin: Plugin = file_plugin(name)
    found = list(plugin.registry("vectorizers").values())
    if len(found) != 1:
        raise UsageError(f"{name} must register one vectoriser, in hbench_vectorizers().")
    cloudpickle.register_pickle_by_value(plugin.module())  # Predict's worker does not import it.
    return found[0]
