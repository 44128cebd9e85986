"""Seeding the global generators, for plugins that draw from them."""

import random
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import numpy as np


def seed_everything(seed: int) -> None:
    """`random`, NumPy and PyTorch: that last one now, or whenever it comes to be imported."""
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    sys.meta_path[:] = [finder for finder in sys.meta_path if not isinstance(finder, _TorchSeeder)]
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
    else:
        sys.meta_path.insert(0, _TorchSeeder(seed))


class _TorchSeeder:
    """An import hook. PyTorch takes seconds to import, which only its users should pay."""

    def __init__(self, seed: int) -> None:
        self._seed = seed

    def find_spec(self, name: str, *where: Any) -> ModuleSpec | None:
        if name != "torch":
            return None
        others = (finder for finder in sys.meta_path if finder is not self)
        spec: Any = next(filter(None, (finder.find_spec(name, *where) for finder in others)), None)
        if spec and spec.origin:
            execute = spec.loader.exec_module

            def execute_and_seed(module: ModuleType) -> None:
                execute(module)
                module.manual_seed(self._seed)

            spec.loader.exec_module = execute_and_seed
        return spec
