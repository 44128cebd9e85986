"""Describing plugins, as a worker carries it out: a plugin may print, exit or crash at import."""

from collections.abc import Callable
from typing import Any

from hbench.runs.parameters import describe_signature
from hbench.runs.plugins import Plugin
from hbench.runs.source_hash import source_hash


def survey(job: dict[str, Any], tell: Callable[..., None]) -> dict[str, Any]:
    """Tells of each plugin in turn, so that if the worker dies, the next one is to blame."""
    for fields in job["plugins"]:
        tell("surveyed", offers=_offers(Plugin(**fields), job["wanted"]))
    return {}


def _offers(plugin: Plugin, wanted: list[str] | None) -> list[dict[str, Any]]:
    offers: list[dict[str, Any]] = []
    for name, constructor in plugin.registry("classifiers").items():
        if not callable(constructor):
            raise TypeError(f"{name!r} must be registered as a class, not an instance")
        needs = sorted(getattr(constructor, "needs", ()))
        signature = describe_signature(constructor)
        offers.append({"kind": "method", "name": name, "signature": signature, "needs": needs})
    for name, function in plugin.registry("datasets").items():
        revision = getattr(function, "revision", None)
        offers.append({"kind": "data set", "name": name, "revision": revision and str(revision)})
    if not all(isinstance(offer["name"], str) for offer in offers):
        raise TypeError("the names that a plugin registers must be strings")
    needed = (
        plugin.package is None or wanted is None or any(offer["name"] in wanted for offer in offers)
    )
    digest = source_hash(plugin.module()) if needed else ""
    return [offer | {"source_hash": digest} for offer in offers]
