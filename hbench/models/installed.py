"""Finding the class that a model asks for. Only installed plugins are ever imported for it."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from hbench.discovery.parts import implementation
from hbench.discovery.plugins import Plugin, installed_plugins
from hbench.stored import tag_of


class Installed:
    """The plugins as they are when first asked for, since listing them is slow."""

    def method(self, name: str, package: str) -> Any:
        """Its constructor, or None. Another package's method of that name is not the same."""
        for plugin in self._likeliest_first(name):
            if plugin.package == package and (found := plugin.registry("classifiers").get(name)):
                return found
        return None

    def tagged(self, kind: str, tag: str) -> type | None:
        for plugin in self._likeliest_first(tag):
            with suppress(Exception):  # A broken plugin does not stop the others.
                for cls in map(implementation, plugin.registry(kind).values()):
                    if (found := tag_of(cls)) and found.name == tag:
                        return cls
        return None

    def _likeliest_first(self, name: str) -> Iterator[Plugin]:
        ordered = sorted(self._plugins, key=lambda each: (each[0] != name, not each[1].bundled))
        return iter(dict.fromkeys(plugin for _, plugin in ordered))

    @cached_property
    def _plugins(self) -> list[tuple[str, Plugin]]:
        return installed_plugins()
