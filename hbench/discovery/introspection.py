"""Describing plugins, as a worker carries it out: a plugin may print, exit or crash at import."""

from collections.abc import Callable
from inspect import cleandoc
from typing import Any

from hbench.discovery.parameters import as_json, describe_signature, part_defaults
from hbench.discovery.parts import implementation, part_hash, require_libraries
from hbench.discovery.plugins import Plugin
from hbench.discovery.source_hash import source_hash
from hbench.errors import UsageError

_KINDS = {"classifiers": "method", "datasets": "data set", "vectorizers": "vectoriser"}


def survey(job: dict[str, Any], tell: Callable[..., None]) -> dict[str, Any]:
    """Tells of each plugin in turn, so that if the worker dies, the next one is to blame."""
    for fields in job["plugins"]:
        tell("surveyed", offers=_offers(Plugin(**fields), job["wanted"]))
    return {}


def survey_parts(job: dict[str, Any], tell: Callable[..., None]) -> dict[str, Any]:
    """Each of `parts` is a plugin, one of its methods, a parameter and that parameter's value."""
    parts = []
    for plugin, method, parameter, name in job["parts"]:
        constructor: Any = Plugin(**plugin).registry("classifiers")[method]
        parts.append(_part(constructor.parts[parameter], name))
    return {"parts": parts}


def _offers(plugin: Plugin, wanted: list[str] | None) -> list[dict[str, Any]]:
    offers = [
        _offer(kind, name, registered)
        for hook, kind in _KINDS.items()
        for name, registered in plugin.registry(hook).items()
    ]
    if not all(isinstance(offer["name"], str) for offer in offers):
        raise TypeError("the names that a plugin registers must be strings")
    installed_elsewhere = plugin.package and not plugin.bundled
    unwanted = wanted is not None and not any(offer["name"] in wanted for offer in offers)
    digest = "" if installed_elsewhere and unwanted else source_hash(plugin.module())
    return [offer | {"source_hash": digest} for offer in offers]


def _offer(kind: str, name: str, registered: Any) -> dict[str, Any]:
    if not callable(registered):
        raise TypeError(f"{name!r} must be registered as a class or function, not an instance")
    revision = getattr(registered, "revision", None) if kind == "data set" else None
    signature = describe_signature(registered)
    return {
        "kind": kind,
        "name": name,
        "signature": signature,
        "needs": sorted(getattr(registered, "needs", ())),
        "revision": revision and str(revision),
        "description": cleandoc(registered.__doc__ or ""),
        "citation": str(getattr(registered, "citation", "")),
        "default_parts": {
            parameter: _part(registered.parts[parameter], default)
            for parameter, default in part_defaults(signature).items()
            if default is not None
        },
        "grid": _declared_grid(registered),
    }


def _part(find: Callable[[str], Any], name: str) -> dict[str, Any]:
    try:
        require_libraries(constructor := find(name))
    except UsageError as error:
        return {"fault": str(error)}
    return {
        "signature": describe_signature(constructor),
        "needs": sorted(getattr(implementation(constructor), "needs", ())),
        "source_hash": part_hash(constructor),
    }


def _declared_grid(registered: Any) -> dict[str, list[Any]]:
    grid = getattr(registered, "tuning_grid", {})
    return {name: [as_json(value) for value in values] for name, values in grid.items()}
