"""Parameters that name a part of a method, such as its vectoriser, with settings of its own.

Users write `learner=mlp learner.epochs=5`; the constructor gets `{"name": "mlp", "epochs": 5}`.
"""

import inspect
from collections.abc import Callable, Mapping
from importlib.util import find_spec
from typing import Any

from hbench.discovery.source_hash import is_library, source_hash
from hbench.errors import UsageError

Part = str | Mapping[str, Any]
"""A name, or a dict of the `name` and the settings."""


def build_part(find: Callable[[str], Callable[..., Any]], part: Part) -> Any:
    settings = {"name": part} if isinstance(part, str) else dict(part)
    constructor = find(settings.pop("name"))
    require_libraries(constructor)
    return constructor(**settings)


def require_libraries(part: Any) -> None:
    """`requires` maps each module that a part needs to the way to install it."""
    for module, mend in getattr(implementation(part), "requires", {}).items():
        if not find_spec(module):
            raise UsageError(f"{module} is not installed. {mend}")


def implementation(constructor: Any) -> Any:
    """The class behind a `functools.partial`."""
    return getattr(constructor, "func", constructor)


def part_hash(constructor: Any) -> str:
    """Covers what it wraps too, unless that is a library, whose version is recorded instead."""
    own = inspect.getmodule(implementation(constructor))
    wrapped = inspect.getmodule(inspect.unwrap(constructor))
    modules = [own, None if wrapped is own or (wrapped and is_library(wrapped)) else wrapped]
    return " ".join(source_hash(module) for module in modules if module)


def dotted(parts: Mapping[str, Any], params: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters with each of `parts` as a name and dotted settings."""
    result = dict(params)
    for part in parts:
        if isinstance(result.get(part), Mapping):
            given = result.pop(part).items()
            result |= {part if key == "name" else f"{part}.{key}": value for key, value in given}
    return result


def nested(parts: Mapping[str, Any], params: Mapping[str, Any]) -> dict[str, Any]:
    """The reverse of `dotted`. `parts` gives each one's default name."""
    result = dict(params)
    for part, default in parts.items():
        if keys := [key for key in params if key.startswith(f"{part}.")]:
            settings = {key.partition(".")[2]: result.pop(key) for key in keys}
            result[part] = {"name": result.get(part, default), **settings}
    return result
