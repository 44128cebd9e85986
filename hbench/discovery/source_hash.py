"""A hash of the code behind a method, which changes when any of it is edited."""

import ast
import sys
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import ModuleType

_METHOD_CODE_IN_HBENCH = ("hbench.kernels", "hbench.text")


def source_hash(module: ModuleType) -> str:
    """Covers the module and all that it imports, inside functions too, except libraries.

    A library is another installed package; a run records its version instead.
    """
    own_package = module.__name__.partition(".")[0]
    digests: dict[str, bytes] = {}
    pending = [module.__spec__]
    while pending:
        spec = pending.pop()
        if spec is None or spec.name in digests or not spec.has_location or not spec.origin:
            continue
        content = Path(spec.origin).read_bytes().replace(b"\r\n", b"\n")
        digests[spec.name] = sha256(content).digest()
        if spec.origin.endswith(".py"):
            pending += [_own_spec(name, own_package) for name in _imports(content, spec.parent)]
    return sha256(b"".join(sorted(digests.values()))).hexdigest()[:16]


def is_library(module: ModuleType) -> bool:
    return module.__name__ in sys.stdlib_module_names or _is_installed(module.__spec__)


@cache  # Many methods share the kernels.
def _imports(source: bytes, package: str | None) -> list[str]:
    names: list[str] = []
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and (package or not node.level):
                with suppress(ImportError):
                    base = resolve_name("." * node.level + (node.module or ""), package)
                    names += [base, *(f"{base}.{alias.name}" for alias in node.names)]
    return names


def _own_spec(name: str, own_package: str) -> ModuleSpec | None:
    """Finds the module without importing it or its parents."""
    top, *below = name.split(".")
    if top in sys.stdlib_module_names:
        return None
    if top == "hbench" and not name.startswith(_METHOD_CODE_IN_HBENCH):
        return None
    with suppress(ImportError, ValueError, KeyError):
        spec = find_spec(top)
        if top not in (own_package, "hbench") and _is_installed(spec):
            return None
        for part in below:
            if spec is None or spec.submodule_search_locations is None:
                return None
            spec = PathFinder.find_spec(f"{spec.name}.{part}", spec.submodule_search_locations)
        return spec
    return None


def _is_installed(spec: ModuleSpec | None) -> bool:
    places = [spec.origin or "", *(spec.submodule_search_locations or ())] if spec else []
    return any({"site-packages", "dist-packages"} & set(Path(place).parts) for place in places)
