"""A constructor's signature as plain data, and checking parameters against it."""

import inspect
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from hbench.discovery.credentials import without_secrets
from hbench.discovery.parts import nested
from hbench.errors import UsageError, suggestion
from hbench.text.options import TextOptions

Signature = dict[str, dict[str, Any]]
"""For each parameter: `required`, and where known `default`, and `types` or `choices`.

One that names a part has `part`.
"""

Thresholds = Literal["global", "per-label"]
"""How a ranking is cut to a set of labels."""

_ANY_KEYWORD = "**"
_TYPE_NAMES = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    NoneType: "null",
}


def describe_signature(constructor: Callable[..., Any]) -> Signature:
    signature = inspect.signature(constructor)
    with suppress(Exception):  # An annotation may name what only a type checker imports.
        signature = inspect.signature(constructor, eval_str=True)
    described: Signature = {}
    for name, parameter in signature.parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            described[_ANY_KEYWORD] = {"required": False}
        elif parameter.kind is not parameter.VAR_POSITIONAL:
            described[name] = {"required": parameter.default is parameter.empty}
            described[name] |= _accepted(parameter.annotation)
            with suppress(TypeError, ValueError):
                described[name]["default"] = as_json(parameter.default)
    parts = getattr(constructor, "parts", None)
    for name in described.keys() & (parts if isinstance(parts, Mapping) else ()):
        optional = described[name].get("default", "") is None
        described[name] |= {"part": True} | _accepted(str | None if optional else str)
    return described


def part_defaults(signature: Signature) -> dict[str, Any]:
    return {name: each.get("default") for name, each in signature.items() if each.get("part")}


def as_json(value: Any) -> Any:
    return json.loads(json.dumps(value, allow_nan=False, sort_keys=True))


def common_parameters(signature: Signature) -> Signature:
    """Those of preprocessing and of the cut, but for any that a constructor takes for itself."""
    if _ANY_KEYWORD in signature:
        return {}
    thresholds = {"required": False, "default": "global"} | _accepted(Thresholds)
    common = describe_signature(TextOptions) | {"thresholds": thresholds}
    return {name: each for name, each in common.items() if name not in signature}


def divided(
    signature: Signature, params: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The constructor's parameters, and the preprocessing that it does not take itself."""
    common = common_parameters(signature)
    text = {name: params[name] for name in common if name in params and name != "thresholds"}
    own = {name: value for name, value in params.items() if name not in common}
    return nested(part_defaults(signature), own), text


def thresholds_of(signature: Signature, params: Mapping[str, Any]) -> Thresholds:
    common = "thresholds" in common_parameters(signature)
    return params.get("thresholds", "global") if common else "global"


def checked(method: str, signature: Signature, params: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters in one spelling: sorted, and without those that repeat a default."""
    for name in signature:
        if signature[name]["required"] and name not in params:
            raise UsageError(f"{method} needs a value for {name}: pass --param {name}=VALUE.")
    result, signature = {}, signature | common_parameters(signature)
    for name in sorted(params):
        wildcards = {_ANY_KEYWORD, f"{name.partition('.')[0]}.{_ANY_KEYWORD}"}
        if name not in signature and not wildcards & signature.keys():
            listed = f"It takes {', '.join(signature)}."
            raise UsageError(
                f"{method} has no parameter {name!r}.{suggestion(name, signature)} {listed}"
            )
        parameter = signature.get(name, {})
        try:
            value = _fitted(f"{name} of {method}", params[name], parameter)
        except UsageError as error:
            raise UsageError(without_secrets(str(error), params)) from None
        if "default" not in parameter or value != parameter["default"]:
            result[name] = value
    return result


def _accepted(annotation: Any) -> dict[str, Any]:
    options = get_args(annotation)
    if get_origin(annotation) is Literal and all(type(item) in _TYPE_NAMES for item in options):
        return {"choices": list(options)}
    types = options if get_origin(annotation) in (Union, UnionType) else [annotation]
    if all(isinstance(item, type) and item in _TYPE_NAMES for item in types):
        return {"types": [_TYPE_NAMES[item] for item in types]}
    return {}


def _fitted(what: str, value: Any, parameter: Mapping[str, Any]) -> Any:
    try:
        value = as_json(value)
    except (TypeError, ValueError):
        raise UsageError(f"{what} must be a JSON value, not {value!r}.") from None
    if "choices" in parameter and value not in parameter["choices"]:
        choices = ", ".join(map(str, parameter["choices"]))
        raise UsageError(f"{what} must be one of {choices}; not {value!r}.")
    # Without an annotation, the default says whether 2 and 2.0 are the same setting.
    types = parameter.get("types", [_TYPE_NAMES.get(type(parameter.get("default")))])
    if _TYPE_NAMES.get(type(value)) in types:
        return value
    if type(value) is int and _TYPE_NAMES[float] in types:
        return float(value)
    if type(value) is float and value.is_integer() and _TYPE_NAMES[int] in types:
        return int(value)
    if "types" in parameter:
        raise UsageError(f"{what} must be {' or '.join(types)}, not {json.dumps(value)}.")
    return value
