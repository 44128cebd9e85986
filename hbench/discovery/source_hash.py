"""A hash of the code behind a method, which changes when any of it is edited."""

import ast
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

# A method reaches these as attributes of `hbench`, or is run through them, with no import to show.
_UNDER_EVERY_METHOD = (
    "hbench.authoring.from_sklearn",
    "hbench.contract",
    "hbench.labels",
    "hbench.matrices",
    "hbench.models.fitted",
    "hbench.taxonomy",
    "hbench.text.counts",
    "hbench.text.preprocessing",
    "hbench.text.tokens",
    "hbench.vectors.vectorizer",
)
_METHOD_CODE_IN_HBENCH = ("hbench.kernels", "hbench.models", "hbench.text", *_UNDER_EVERY_METHOD)
_LOAD_BY_NAME = {"import_module", "__import__", "run_module"}
_LOAD_BY_PATH = {"spec_from_file_location", "run_path"}
_LENGTH = 16


class _Imports(NamedTuple):
    names: list[str]
    computed: bool
    """Whether it also loads a module that only running it would name."""


def source_hash(module: ModuleType) -> str:
    """Covers the module and all that it imports, inside functions too, except libraries.

    A library is another installed package; a run records its version instead.
    """
    own_package = module.__name__.partition(".")[0]
    digests: dict[Path, bytes] = {}
    pending = [module.__spec__, *(_own_spec(name, own_package) for name in _UNDER_EVERY_METHOD)]
    while pending:
        spec = pending.pop()
        if spec is None or not spec.has_location or (file := Path(spec.origin or "")) in digests:
            continue
        content = file.read_bytes().replace(b"\r\n", b"\n")
        digests[file] = sha256(content).digest()
        if file.suffix == ".py":
            imports = _imports(content, spec.parent)
            pending += [_own_spec(name, own_package) for name in imports.names]
            if imports.computed and not spec.name.startswith("hbench."):
                pending += _within_reach(spec)
    return sha256(b"".join(sorted(digests.values()))).hexdigest()[:_LENGTH]


def combined_hash(first: str, *others: str) -> str:
    return sha256(" ".join([first, *others]).encode()).hexdigest()[:_LENGTH] if others else first


def is_library(module: ModuleType) -> bool:
    return module.__name__ in sys.stdlib_module_names or _is_installed(module.__spec__)


@cache
def is_own_code(package: str, own_package: str) -> bool:
    """Whether a top-level module is a plugin's, or a loose file, and no part of hbench."""
    return package not in ("hbench", "hbench_plugins") and bool(_own_spec(package, own_package))


@cache  # Many methods share the kernels.
def _imports(source: bytes, package: str | None) -> _Imports:
    names: list[str] = []
    computed = False
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(source)):
            with suppress(ImportError):  # A relative import outside a package.
                match node:
                    case ast.Import():
                        names += [alias.name for alias in node.names]
                    case ast.ImportFrom():
                        base = resolve_name("." * node.level + (node.module or ""), package)
                        names += [base, *(f"{base}.{alias.name}" for alias in node.names)]
                    case ast.Call(ast.Name(id=called) | ast.Attribute(attr=called), arguments):
                        match arguments:
                            case [ast.Constant(str(name)), *_] if called in _LOAD_BY_NAME:
                                names.append(resolve_name(name, package))
                                computed |= name.startswith(".")
                            case _:
                                computed |= called in _LOAD_BY_NAME | _LOAD_BY_PATH
    # Importing a module runs the packages above it.
    above = (name.rsplit(".", up)[0] for name in names for up in range(name.count(".") + 1))
    return _Imports(list(dict.fromkeys(above)), computed)


def _within_reach(spec: ModuleSpec) -> Iterator[ModuleSpec]:
    """What a computed import may load: the module's package, or else the modules beside it."""
    file = Path(spec.origin or "")
    if spec.parent:
        root = file.parents[spec.parent.count(".") + 1]
        files = [*(root / spec.parent.partition(".")[0]).rglob("*.py")]
    elif _is_installed(spec):
        return
    else:
        root = file.parent
        files = [*root.glob("*.py"), *root.glob("[!.]*/*.py")]
    for each in filter(Path.is_file, files):
        name = ".".join(each.relative_to(root).with_suffix("").parts)
        found = ModuleSpec(name, None, origin=str(each))
        found.has_location = True
        yield found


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
        for child in below:
            if spec is None or spec.submodule_search_locations is None:
                return None
            spec = PathFinder.find_spec(f"{spec.name}.{child}", spec.submodule_search_locations)
        return spec
    return None


def _is_installed(spec: ModuleSpec | None) -> bool:
    places = [spec.origin or "", *(spec.submodule_search_locations or ())] if spec else []
    return any({"site-packages", "dist-packages"} & set(Path(place).parts) for place in places)
