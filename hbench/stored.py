"""How a class declares its state, so that a model holds it without pickle.

docs/model-files.md is the guide, and hbench.models.state does the storing.
"""

from collections.abc import Callable
from dataclasses import MISSING, dataclass, field
from typing import Annotated, Any, Literal, NamedTuple, TypeAlias, TypeVar

import numpy as np
from scipy.sparse import csr_matrix

T = TypeVar("T", bound=type)


class Tag(NamedTuple):
    """What a file calls a class, whatever its name and module."""

    name: str
    version: int


def storable(tag: str, version: int = 1) -> Callable[[T], T]:
    """Marks a dataclass whose fields are all that it needs in order to predict.

    Raise `version` when the same fields would give other scores.
    """

    def mark(cls: T) -> T:
        if "__dataclass_fields__" not in vars(cls):
            raise TypeError(f"put @dataclass under @storable, on {cls.__name__}")
        cls._hbench_tag = Tag(tag, version)  # type: ignore[attr-defined]
        return cls

    return mark


def tag_of(cls: Any) -> Tag | None:
    """A subclass may keep more than its base, so it has no tag until it is given one."""
    return vars(cls).get("_hbench_tag") if isinstance(cls, type) else None


def state(default: Any = MISSING) -> Any:
    """A field that is stored but is no parameter: what `fit` learns, or a constant of the score."""
    return field(default=default, init=False, repr=False, compare=False)


@dataclass(frozen=True)
class Array:
    """What an array must hold, as in `Annotated[np.ndarray, Array("node", 2)]`.

    Floats are finite. An id is a position or -1, and a node is an id within the taxonomy.
    """

    of: Literal["float", "id", "node", "bool"]
    dimensions: int = 1


@dataclass(frozen=True)
class Foreign:
    """Marks a field that may hold anyone's object, which is pickled."""

    unless_among: str | None = None
    """A kind of plugin, such as "vectorizers". An installed, storable one needs no pickle."""


Floats: TypeAlias = Annotated[np.ndarray, Array("float")]
Ids: TypeAlias = Annotated[np.ndarray, Array("id")]
Nodes: TypeAlias = Annotated[np.ndarray, Array("node")]
Flags: TypeAlias = Annotated[np.ndarray, Array("bool")]
Dense: TypeAlias = Annotated[np.ndarray, Array("float", 2)]
Sparse: TypeAlias = Annotated[csr_matrix, Array("float", 2)]
Pickled: TypeAlias = Annotated[Any, Foreign()]
