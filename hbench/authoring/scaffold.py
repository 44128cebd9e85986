"""Writing a new plugin distribution."""

import keyword
import re
import sys
from importlib.util import find_spec
from pathlib import Path
from string import Template

from hbench.errors import UsageError

_NAME = re.compile(r"[A-Za-z](?:[A-Za-z0-9_-]{0,60}[A-Za-z0-9])?")
_TEMPLATES = Path(__file__).with_name("template")


def write_plugin(name: str, parent: Path) -> Path:
    if not _NAME.fullmatch(name):
        raise UsageError(
            f"{name!r} cannot be a name. Use letters, digits, '-' and '_', as in my-svm."
        )
    folder, module = parent / name, name.lower().replace("-", "_")
    if folder.exists():
        raise UsageError(f"{folder} exists. Choose another name, or remove it.")
    taken = keyword.iskeyword(module) or module in sys.stdlib_module_names
    if taken or getattr(find_spec(module), "origin", None):
        raise UsageError(f"Python already has something named {module}. Choose another name.")
    values = {"name": name, "module": module}
    try:
        folder.mkdir()
        for template in _TEMPLATES.glob("*.template"):
            text = Template(template.read_text("utf-8")).substitute(values)
            (folder / template.stem.replace("MODULE", module)).write_text(text, "utf-8")
    except OSError as error:
        raise UsageError(f"Cannot write {folder}: {error.strerror}.") from None
    return folder
