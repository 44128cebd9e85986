"""What the installed plugins, and any given as files, have to offer."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import inf

import msgspec

from hbench.discovery.introspection import OffersJob
from hbench.discovery.offer_cache import cache_offers, cached_offers
from hbench.discovery.offers import Kind, Offer
from hbench.discovery.plugins import Plugin, file_plugin, installed_plugins
from hbench.discovery.vectorizers import claimed_twice
from hbench.errors import UsageError, suggestion
from hbench.workers.limits import Limits
from hbench.workers.protocol import Event
from hbench.workers.supervisor import supervise


class Catalog:
    """Introspects the plugins that bear on the `wanted` names and `.py` files.

    That is every plugin from elsewhere, since any of them may claim any name.
    """

    def __init__(
        self,
        wanted: Sequence[str],
        import_seconds: float = Limits.import_seconds,
        everything: bool = False,
    ) -> None:
        self._wanted = None if everything else list(wanted)
        self._import_seconds = import_seconds
        self.offers: list[Offer] = []
        self.broken: dict[Plugin, str] = {}
        self._installed = installed_plugins()
        self._bundled = {name: plugin for name, plugin in self._installed if plugin.bundled}
        plugins = [
            plugin
            for name, plugin in self._installed
            if everything or name in wanted or not plugin.bundled
        ]
        self._introspect(sorted(plugins, key=lambda plugin: plugin.bundled))
        # Each by itself, since two files may import different modules under one name.
        for name in filter(_is_file, wanted):
            self._introspect([file_plugin(name)])
        vectorizers = {offer.name for offer in self.offers if offer.kind == "vectoriser"}
        self._introspect(self._bundled[name] for name in sorted(vectorizers & self._bundled.keys()))
        clashes = {name: why for name in vectorizers if (why := self.clash("vectoriser", name))}
        self.offers = [replace(offer, clashes=clashes) for offer in self.offers]

    def warnings(self) -> list[str]:
        """About installed plugins that cannot be used, which do not stop the others."""
        warnings = [f"Plugin {plugin} failed to load: {why}" for plugin, why in self.broken.items()]
        named = dict.fromkeys((offer.kind, offer.name) for offer in self.offers)
        return warnings + [clash for kind, name in named if (clash := self.clash(kind, name))]

    def methods(self, name: str) -> list[Offer]:
        """The method of that name, or all that a file registers."""
        if not _is_file(name):
            return [self.find("method", name)]
        plugin = file_plugin(name)
        if plugin in self.broken:
            raise UsageError(f"{name} failed to load: {self.broken[plugin]}")
        offers = [
            offer for offer in self.offers if (offer.plugin, offer.kind) == (plugin, "method")
        ]
        if not offers:
            raise UsageError(
                f"{name} registers no method. Add a function hbench_classifiers(), decorated with "
                '@hbench.hookimpl, that returns {"my-method": MyClass}.'
            )
        for offer in offers:
            self._introspect([self._bundled[offer.name]] if offer.name in self._bundled else [])
            namesakes = (o.plugin for o in self._named("method", offer.name))
            others = [other for other in namesakes if other.bundled or not other.package]
            if others := [other for other in others if other != plugin]:
                raise UsageError(
                    f"{name} and {others[0]} both register {offer.name!r}. Rename one."
                )
        return offers

    def method(self, name: str) -> Offer:
        offer, *others = self.methods(name)
        if others:
            raise UsageError(f"{name} registers several methods, and this takes one.")
        return offer

    def usable(self, kind: Kind) -> list[Offer]:
        """The installed ones whose names no other claims, by name."""
        offers = (offer for offer in self.offers if offer.kind == kind and offer.plugin.package)
        return sorted((o for o in offers if not self.clash(kind, o.name)), key=lambda o: o.name)

    def has(self, kind: Kind, name: str) -> bool:
        return bool(self._named(kind, name))

    def find(self, kind: Kind, name: str, also: Iterable[str] = ()) -> Offer:
        if clash := self.clash(kind, name):
            raise UsageError(clash)
        if found := self._named(kind, name):
            return found[0]
        for point, plugin in self._installed:
            if point == name and plugin in self.broken:
                raise UsageError(f"Plugin {plugin} failed to load: {self.broken[plugin]}")
        self._introspect(self._bundled.values())
        known = sorted({offer.name for offer in self.offers if offer.kind == kind} | set(also))
        other = "the path of a .py file" if kind == "method" else "the path of a file or folder"
        raise UsageError(
            f"There is no {kind} {name!r}.{suggestion(name, known)} "
            f"Give {other}, or one of: {', '.join(known)}."
        )

    def _named(self, kind: Kind, name: str) -> list[Offer]:
        return [offer for offer in self.offers if (offer.kind, offer.name) == (kind, name)]

    def clash(self, kind: Kind, name: str) -> str | None:
        plugins = {offer.plugin for offer in self._named(kind, name) if offer.plugin.package}
        return claimed_twice(kind, name, plugins) if len(plugins) > 1 else None

    def _introspect(self, plugins: Iterable[Plugin]) -> None:
        known = {offer.plugin for offer in self.offers} | set(self.broken)
        unknown = [plugin for plugin in dict.fromkeys(plugins) if plugin not in known]
        cached = cached_offers([plugin for plugin in unknown if plugin.bundled])
        fresh = self._ask_workers([plugin for plugin in unknown if plugin not in cached])
        cache_offers({plugin: offers for plugin, offers in fresh.items() if plugin.bundled})
        for offers in (fresh | cached).values():
            self.offers += offers

    def _ask_workers(self, pending: list[Plugin]) -> dict[Plugin, list[Offer]]:
        found = {}

        def on_event(event: Event) -> None:
            if event.kind == "item":
                found[pending.pop(0)] = msgspec.convert(event.value, list[Offer])

        while pending:
            # hbench's own may have kernels to compile, and do not hang.
            trusted = all(plugin.bundled for plugin in pending)
            limits = Limits(import_seconds=inf if trusted else self._import_seconds)
            asked = len(pending)
            result = supervise(OffersJob(tuple(pending), self._wanted), limits, on_event)
            # Time that went on earlier plugins is not held against the next: it starts afresh.
            out_of_turn = result.status == "timeout" and len(pending) < asked
            if pending and not out_of_turn:
                self.broken[pending.pop(0)] = str(result.error)
        return found


def _is_file(name: str) -> bool:
    return name.endswith(".py")
