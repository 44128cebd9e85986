"""The hooks that a plugin may implement."""

from collections.abc import Callable, Mapping
from typing import Any

import pluggy

hookspec = pluggy.HookspecMarker("hbench")
hookimpl = pluggy.HookimplMarker("hbench")

Registry = Mapping[str, Callable[..., Any]]


@hookspec
def hbench_classifiers() -> Registry:
    """Map method names to classes with `fit(task)` and `predict(documents)`."""
    raise NotImplementedError


@hookspec
def hbench_datasets() -> Registry:
    """Map data set names to functions that return an `hbench.Dataset`."""
    raise NotImplementedError


@hookspec
def hbench_vectorizers() -> Registry:
    """Map vectoriser names to classes with `fit(task)` and `transform(documents)`."""
    raise NotImplementedError
