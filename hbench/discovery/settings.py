"""A method with its parameters checked, and with what the parts that they name bring to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from hbench.discovery.credentials import without_secrets
from hbench.discovery.introspection import PartName, PartsJob
from hbench.discovery.named_files import named_file_hashes
from hbench.discovery.offers import Offer
from hbench.discovery.parameters import checked, divided, part_defaults
from hbench.discovery.parts import dotted
from hbench.discovery.source_hash import combined_hash
from hbench.errors import UsageError
from hbench.text.options import NEED_TEXTS
from hbench.workers.limits import Limits
from hbench.workers.supervisor import supervise

Params = Mapping[str, Any]


@dataclass(frozen=True)
class Setting:
    method: Offer
    """Its needs are those under these parameters."""
    params: dict[str, Any]
    part_hashes: tuple[str, ...]
    file_hashes: tuple[str, ...]

    @property
    def source_hash(self) -> str:
        """Of the method's code, its parts' code and the files that its parameters name."""
        return combined_hash(self.method.source_hash, *self.part_hashes, *self.file_hashes)

    def has_code_of(self, other: "Setting") -> bool:
        own = self.method.source_hash, self.part_hashes
        return own == (other.method.source_hash, other.part_hashes)


class Settings:
    """Checks each method against each of `points`. One worker looks up all the parts they name."""

    def __init__(self, methods: Sequence[Offer], points: Sequence[Params]) -> None:
        self._points = points
        self._parts = {
            PartName(method.plugin, method.name, key, method.signature[key]["default"]): offer
            for method in methods
            for key, offer in method.default_parts.items()
        }
        named = (part for each in methods for point in points for part in _named_parts(each, point))
        if unknown := [part for part in dict.fromkeys(named) if part not in self._parts]:
            result = supervise(PartsJob(unknown), Limits())
            if result.value is None:
                names = ", ".join(dict.fromkeys(part.name for part in unknown))
                raise UsageError(f"Loading {names} failed: {result.error}")
            self._parts |= zip(unknown, result.value, strict=True)

    def of(self, method: Offer) -> list[Setting]:
        """Points that differ only in spelling count once."""
        settings = (self._setting(method, point) for point in self._points)
        return list({repr(each.params): each for each in settings}.values())

    def _setting(self, method: Offer, point: Params) -> Setting:
        signature, needs, hashes = dict(method.signature), set(method.needs), []
        for part in _named_parts(method, point):
            offer = self._parts[part]
            if fault := method.clashes.get(part.name) or offer.fault:
                raise UsageError(without_secrets(f"{part.parameter}={part.name}: {fault}", point))
            signature |= {f"{part.parameter}.{key}": each for key, each in offer.signature.items()}
            needs.update(offer.needs)
            hashes.append(offer.source_hash)
        params = checked(method.name, signature, dotted(part_defaults(signature), point))
        if divided(signature, params)[1].keys() & NEED_TEXTS:
            needs.add("texts")
        method = replace(method, needs=tuple(sorted(needs)))
        return Setting(method, params, tuple(hashes), tuple(named_file_hashes(signature, params)))


def one_setting(method: Offer, params: Params | None) -> Setting:
    return Settings([method], [params or {}]).of(method)[0]


def _named_parts(method: Offer, point: Params) -> list[PartName]:
    defaults = part_defaults(method.signature)
    names = defaults | dotted(defaults, point)
    return [
        PartName(method.plugin, method.name, key, names[key])
        for key in defaults
        if isinstance(names[key], str)
    ]
