"""Describing plugins, as a worker carries it out: a plugin may print, exit or crash at import."""

from collections.abc import Callable
from inspect import cleandoc
from typing import Any

from hbench.runs.parameters import describe_signature
from hbench.runs.plugins import Plugin
from hbench.runs.source_hash import source_hash

_KINDS = {"classifiers": "method", "datasets": "data set", "vectorizers": "vectoriser"}


def survey(job: dict[str, Any], tell: Callable[..., None]) -> dict[str, Any]:
    """Tells of each plugin in turn, so that if the worker dies, the next one is to blame."""
    for fields in job["plugins"]:
        tell("surveyed", offers=_offers(Plugin(**fields), job["wanted"]))
    return {}


def _offers(plugin: Plugin, wanted: list[str] | None) -> list[dict[str, Any]]:
    offers = [
        _offer(kind, name, registered)
        for hook, kind in _KINDS.items()
        for name, registered in plugin.registry(hook).items()
    ]
    if not all(isinstance(offer["name"], str) for offer in offers):
        raise TypeError("the names that a plugin registers must be strings")
    needed = (
        plugin.package is None or wanted is None or any(offer["name"] in wanted for offer in offers)
    )
    digest = source_hash(plugin.module()) if needed else ""
    return [offer | {"source_hash": digest} for offer in offers]


def _offer(kind: str, name: str, registered: Any) -> dict[str, Any]:
    if not callable(registered):
        raise TypeError(f"{name!r} must be registered as a class or function, not an instance")
    revision = getattr(registered, "revision", None)
    return {
        "kind": kind,
        "name": name,
        "signature": describe_signature(registered),
        "needs": sorted(getattr(registered, "needs", ())),
        "revision": revision and str(revision),
        "description": cleandoc(registered.__doc__ or ""),
        "citation": str(getattr(registered, "citation", "")),
    }
