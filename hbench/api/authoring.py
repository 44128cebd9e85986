"""Starting, listing and checking plugins."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hbench.authoring.scaffold import write_plugin
from hbench.discovery.catalog import Catalog
from hbench.discovery.credentials import without_secrets
from hbench.discovery.parameters import divided
from hbench.discovery.settings import one_setting
from hbench.errors import UsageError, suggestion
from hbench.records import PluginEntry, Verdict
from hbench.workers.limits import Limits
from hbench.workers.protocol import Event
from hbench.workers.supervisor import supervise

_CHECK_SECONDS = 300


def new_plugin(name: str, parent: str | os.PathLike[str] = ".") -> Path:
    """Write a publishable distribution, with a working classifier, in `parent/name`."""
    if Catalog([name]).has("method", name):
        raise UsageError(f"There is already a method named {name}. Choose another name.")
    return write_plugin(name, Path(parent))


def plugins(name: str | None = None) -> list[PluginEntry]:
    """The installed methods, vectorisers, data sets and broken plugins, or those of one name."""
    catalog = Catalog([], everything=True)
    entries = [
        PluginEntry(
            kind=offer.kind,
            name=offer.name,
            package=f"{offer.plugin.package} {offer.plugin.version}",
            description=offer.description,
            parameters=offer.signature,
            citation=offer.citation,
            fault=catalog.clash(offer.kind, offer.name),
        )
        for offer in sorted(
            catalog.offers, key=lambda offer: (offer.kind != "method", offer.kind, offer.name)
        )
    ]
    entries += [
        PluginEntry("broken", plugin.target, f"{plugin.package} {plugin.version}", fault=fault)
        for plugin, fault in catalog.broken.items()
    ]
    named = [entry for entry in entries if name in (None, entry.name)]
    if name and not named:
        hint = suggestion(name, (entry.name for entry in entries))
        raise UsageError(f"No plugin registers {name!r}.{hint} `hbench plugins` lists them.")
    return named


def check(method: str | os.PathLike[str], params: Mapping[str, Any] | None = None) -> list[Verdict]:
    """Run the conformance checks on a method, in a process of their own."""
    # Slow to import, and the others do not need it.
    from hbench.authoring.checks import CHECKS, ChecksJob

    offer = Catalog([name := os.fspath(method)]).method(name)
    own, _ = divided(offer.signature, one_setting(offer, params).params)
    faults: list[str | None] = []

    def on_event(event: Event) -> None:
        if event.kind == "item":
            faults.append(event.value)

    while len(faults) < len(CHECKS):
        job = ChecksJob(offer.plugin, offer.name, own, first=len(faults))
        result = supervise(job, Limits(seconds=_CHECK_SECONDS), on_event)
        if len(faults) < len(CHECKS):
            faults.append(result.error)
    return [
        Verdict(
            each.__name__.replace("_", " "),
            fault and without_secrets(fault, params),
            each.__doc__ or "",
        )
        for each, fault in zip(CHECKS, faults, strict=True)
    ]
