"""Describing plugins, as a worker carries it out: a plugin may print, exit or crash at import."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from inspect import cleandoc
from typing import Any, NamedTuple

from hbench.discovery.offers import Kind, Offer, PartOffer
from hbench.discovery.parameters import as_json, describe_signature, part_defaults
from hbench.discovery.parts import implementation, part_hash, require_libraries
from hbench.discovery.plugins import Plugin
from hbench.discovery.source_hash import source_hash
from hbench.errors import UsageError
from hbench.workers.protocol import Channel, Job

_KINDS: dict[str, Kind] = {
    "classifiers": "method",
    "datasets": "data set",
    "vectorizers": "vectoriser",
}


class PartName(NamedTuple):
    """A method's parameter, and the part that it names."""

    plugin: Plugin
    method: str
    parameter: str
    name: str


@dataclass(frozen=True)
class OffersJob(Job[None]):
    """Sends each plugin's offers as an item, so that if the worker dies, the next is to blame."""

    function = f"{__name__}:send_offers"

    plugins: tuple[Plugin, ...]
    wanted: list[str] | None
    """The names whose source hashes are needed. None for all."""


@dataclass(frozen=True)
class PartsJob(Job[list[PartOffer]]):
    function = f"{__name__}:describe_parts"
    returns = list[PartOffer]

    parts: list[PartName]


def send_offers(job: OffersJob, channel: Channel) -> None:
    for plugin in job.plugins:
        channel.send("item", _offers(plugin, job.wanted))


def describe_parts(job: PartsJob, channel: Channel) -> list[PartOffer]:
    offers = []
    for plugin, method, parameter, name in job.parts:
        constructor: Any = plugin.registry("classifiers")[method]
        offers.append(_part(constructor.parts[parameter], name))
    return offers


def _offers(plugin: Plugin, wanted: list[str] | None) -> list[Offer]:
    offers = [
        _offer(plugin, kind, name, registered)
        for hook, kind in _KINDS.items()
        for name, registered in plugin.registry(hook).items()
    ]
    if not all(isinstance(offer.name, str) for offer in offers):
        raise TypeError("the names that a plugin registers must be strings")
    installed_elsewhere = plugin.package and not plugin.bundled
    unwanted = wanted is not None and not any(offer.name in wanted for offer in offers)
    digest = "" if installed_elsewhere and unwanted else source_hash(plugin.module())
    return [replace(offer, source_hash=digest) for offer in offers]


def _offer(plugin: Plugin, kind: Kind, name: str, registered: Any) -> Offer:
    if not callable(registered):
        raise TypeError(f"{name!r} must be registered as a class or function, not an instance")
    revision = getattr(registered, "revision", None) if kind == "data set" else None
    signature = describe_signature(registered)
    return Offer(
        kind=kind,
        name=name,
        plugin=plugin,
        source_hash="",
        signature=signature,
        needs=_needs(registered),
        revision=None if revision is None else str(revision),
        description=cleandoc(registered.__doc__ or ""),
        citation=str(getattr(registered, "citation", "")),
        default_parts={
            parameter: _part(registered.parts[parameter], default)
            for parameter, default in part_defaults(signature).items()
            if default is not None
        },
        grid=_declared_grid(registered),
    )


def _part(find: Callable[[str], Any], name: str) -> PartOffer:
    try:
        require_libraries(constructor := find(name))
    except UsageError as error:
        return PartOffer(fault=str(error))
    needs = _needs(implementation(constructor))
    return PartOffer(describe_signature(constructor), needs, part_hash(constructor))


def _needs(registered: Any) -> tuple[str, ...]:
    return tuple(sorted(map(str, getattr(registered, "needs", ()))))


def _declared_grid(registered: Any) -> dict[str, list[Any]]:
    grid = getattr(registered, "tuning_grid", {})
    return {name: [as_json(value) for value in values] for name, values in grid.items()}
