"""Where a plugin is, and loading it."""

import re
import sys
from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import entry_points
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from pkgutil import iter_modules, resolve_name
from types import ModuleType

import pluggy

from hbench import hooks
from hbench.errors import UsageError
from hbench.workers.meter import off_the_clock

# Saved models name the classes of some files by this.
_SHARED_NAME = "_hbench_plugin"
_file_modules: dict[tuple[Path, bytes], ModuleType] = {}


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

    @property
    def top_module(self) -> str:
        return self.file.stem if self.file else re.split("[.:]", self.target)[0]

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
        if not self.bundled and (kernels := sys.modules.get("hbench.kernels")):
            # It may first name any of them in the middle of a run, which must not compile.
            for name in kernels.ON_DEMAND:
                import_module(f"hbench.kernels.{name}")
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
    """As `python FILE` would, the file can import the modules beside it.

    Its name is bound to it at each call, since a pickle finds classes by that name, and another
    file, or this one before an edit, may hold it.
    """
    key = path, path.read_bytes()
    _forget_namesakes(path.parent)
    name = _module_name(path)
    held = sys.modules.get(name)
    if held and held not in _file_modules.values() and _file_of(held) == path:
        return held  # The user's own program imported it.
    if key in _file_modules:
        module = _file_modules[key]
        sys.modules[module.__name__] = sys.modules[_SHARED_NAME] = module
        return module
    spec = spec_from_file_location(name, path)
    assert spec
    sys.path.insert(0, str(path.parent))
    # Python's bytecode cache misses an edit that keeps the size and the second.
    sys.dont_write_bytecode = True
    module = sys.modules[name] = sys.modules[_SHARED_NAME] = module_from_spec(spec)
    try:
        with off_the_clock("own import"):
            exec(compile(key[1], path, "exec", dont_inherit=True), vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    _file_modules[key] = module
    return module


def _module_name(path: Path) -> str:
    name = path.stem
    taken = name in sys.modules and _file_of(sys.modules[name]) != path
    if taken or name in sys.stdlib_module_names or "." in name:
        return _SHARED_NAME + "_" + re.sub(r"\W", "_", name)
    return name


def _forget_namesakes(folder: Path) -> None:
    """Modules beside an earlier file must not stand in for those of the same name in `folder`."""
    earlier = {path.parent for path, _ in _file_modules} - {folder}
    if not earlier:
        return
    for found in iter_modules([str(folder)]):
        file = _file_of(sys.modules.get(found.name))
        if file and file.parents[file.stem == "__init__"] in earlier and found.name != "__main__":
            for name in [name for name in sys.modules if name.partition(".")[0] == found.name]:
                del sys.modules[name]
    sys.path[:] = [str(folder), *(entry for entry in sys.path if entry != str(folder))]


def _file_of(module: ModuleType | None) -> Path | None:
    file = getattr(module, "__file__", None)
    return Path(file) if file else None
