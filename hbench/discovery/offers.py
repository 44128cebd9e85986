"""What a plugin registers, as plain data."""

from dataclasses import dataclass, field
from typing import Any, Literal

from hbench.discovery.parameters import Signature
from hbench.discovery.plugins import Plugin

Kind = Literal["method", "data set", "vectoriser"]


@dataclass(frozen=True)
class PartOffer:
    """A vectoriser or a learner, as a method's parameter names it."""

    signature: Signature = field(default_factory=dict)
    needs: tuple[str, ...] = ()
    source_hash: str = ""
    fault: str | None = None
    """Why it cannot be used."""


@dataclass(frozen=True)
class Offer:
    """A method, data set or vectoriser of a plugin."""

    kind: Kind
    name: str
    plugin: Plugin
    source_hash: str
    signature: Signature
    needs: tuple[str, ...]
    revision: str | None
    description: str
    citation: str
    default_parts: dict[str, PartOffer]
    grid: dict[str, list[Any]]
    clashes: dict[str, str] = field(default_factory=dict)
    """For each vectoriser that several plugins claim, the reason why it cannot be a part."""
