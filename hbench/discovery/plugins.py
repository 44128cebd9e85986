"""Where a plugin is, and loading it."""

import sys
from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import entry_points
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType

import pluggy

from hbench import hooks
from hbench.errors import UsageError


@dataclass(frozen=True)
class Plugin:
    """An entry point of an installed distribution, or a file."""

    target: str
    """`module`, `module:object`, or for a file its absolute path."""
    package: str | None = None
    version: str | None = None

    def __str__(self) -> str:
        if self.package is None:
            return Path(self.target).name
        return f"{self.target} (of {self.package} {self.version})"

    @property
    def bundled(self) -> bool:
        return self.package == "hbench"

    @property
    def file(self) -> Path | None:
        return Path(self.target) if self.package is None else None

    def module(self) -> ModuleType:
        if self.package is None:
            return _import_file(Path(self.target))
        return import_module(self.target.partition(":")[0])

    def registry(self, kind: str) -> hooks.Registry:
        """What the plugin registers as "classifiers", "datasets" or "vectorizers"."""
        manager = pluggy.PluginManager("hbench")
        manager.add_hookspecs(hooks)
        manager.register(self.module() if self.package is None else resolve_name(self.target))
        manager.check_pending()
        answers = getattr(manager.hook, f"hbench_{kind}")()
        if not all(hasattr(answer, "items") for answer in answers):
            raise TypeError(f"hbench_{kind} must return a dict whose keys are names")
        return {name: value for answer in answers for name, value in answer.items()}


def installed_plugins() -> list[tuple[str, Plugin]]:
    """Each with its entry point's name."""
    points = [point for point in entry_points(group="hbench") if point.dist]
    # A distribution parses its metadata anew each time that it is asked.
    packages = {dist: (dist.name, dist.version) for dist in {p.dist for p in points} if dist}
    return [(p.name, Plugin(p.value, *packages[p.dist])) for p in points if p.dist]


def file_plugin(name: str) -> Plugin:
    path = Path(name).expanduser()
    if not path.is_file():
        raise UsageError(f"There is no file {name}.")
    return Plugin(str(path.resolve()))


def _import_file(path: Path) -> ModuleType:
    """As `python FILE` would, the file can import the modules beside it."""
    name = path.stem
    if name in sys.stdlib_module_names or "." in name:
        name = "_hbench_plugin"
    if name in sys.modules and getattr(sys.modules[name], "__file__", None) != str(path):
        name = "_hbench_plugin"
    if name in sys.modules:
        return sys.modules[name]
    spec = spec_from_file_location(name, path)
    assert spec and spec.loader
    sys.path.insert(0, str(path.parent))
    # Python's bytecode cache misses an edit that keeps the size and the second.
    sys.dont_write_bytecode = True
    module = sys.modules[name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
