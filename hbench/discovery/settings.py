"""A method with its parameters checked, and with what the parts that they name bring to it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from hashlib import sha256
from typing import Any

from hbench.discovery.catalog import Offer
from hbench.discovery.parameters import checked, divided, part_defaults
from hbench.discovery.parts import dotted
from hbench.errors import UsageError
from hbench.text.options import NEED_TEXTS
from hbench.workers.launching import workspace
from hbench.workers.supervisor import Limits, supervise

Params = Mapping[str, Any]
_PartName = tuple[str, str, str]
"""A method, a parameter and its value."""


@dataclass(frozen=True)
class Setting:
    method: Offer
    """Its needs and source hash are those under these parameters."""
    params: dict[str, Any]


class Settings:
    """Checks each method against each of `points`. One worker looks up all the parts they name."""

    def __init__(self, methods: Sequence[Offer], points: Sequence[Params]) -> None:
        self._points = points
        self._parts: dict[_PartName, dict[str, Any]] = {
            (method.name, parameter, method.signature[parameter]["default"]): facts
            for method in methods
            for parameter, facts in method.default_parts.items()
        }
        unknown = {
            part: method.plugin
            for method in methods
            for point in points
            for part in _named_parts(method, point)
            if part not in self._parts
        }
        if unknown:
            job = {"parts": [[asdict(plugin), *part] for part, plugin in unknown.items()]}
            with workspace() as folder:
                ending = supervise(
                    "hbench.discovery.introspection:survey_parts", job, folder, Limits()
                )
            if ending.status != "ok":
                names = ", ".join(dict.fromkeys(name for _, _, name in unknown))
                raise UsageError(f"Loading {names} failed: {ending.error}")
            self._parts |= zip(unknown, ending.result["parts"], strict=True)

    def of(self, method: Offer) -> list[Setting]:
        """Points that differ only in spelling count once."""
        settings = (self._setting(method, point) for point in self._points)
        return list({repr(each.params): each for each in settings}.values())

    def _setting(self, method: Offer, point: Params) -> Setting:
        signature, needs, hashes = dict(method.signature), set(method.needs), []
        for part in _named_parts(method, point):
            _, parameter, name = part
            facts = self._parts[part]
            if "fault" in facts:
                raise UsageError(f"{parameter}={name}: {facts['fault']}")
            signature |= {f"{parameter}.{key}": each for key, each in facts["signature"].items()}
            needs.update(facts["needs"])
            hashes.append(facts["source_hash"])
        params = checked(method.name, signature, dotted(part_defaults(signature), point))
        if divided(signature, params)[1].keys() & NEED_TEXTS:
            needs.add("texts")
        if hashes:
            digest = sha256(" ".join([method.source_hash, *hashes]).encode()).hexdigest()
            method = replace(method, source_hash=digest[: len(method.source_hash)])
        return Setting(replace(method, needs=sorted(needs)), params)


def one_setting(method: Offer, params: Params | None) -> Setting:
    return Settings([method], [params or {}]).of(method)[0]


def _named_parts(method: Offer, point: Params) -> list[_PartName]:
    defaults = part_defaults(method.signature)
    names = defaults | dotted(defaults, point)
    return [(method.name, key, names[key]) for key in defaults if isinstance(names[key], str)]
