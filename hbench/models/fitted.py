"""A fitted method, and saving it as a folder."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import cloudpickle

from hbench.contract import Documents, Task
from hbench.discovery.plugins import Plugin
from hbench.models.state import load_state, save_state
from hbench.text.options import TextOptions
from hbench.text.preprocessing import Preprocessor

_STATE, _PICKLE, _OWN_FOLDER, _TEXT = "state.zip", "model.pickle", "saved", "text.zip"


@dataclass
class Fitted:
    """A classifier, behind any preprocessing that its parameters asked for."""

    classifier: Any
    preprocessor: Preprocessor | None

    @classmethod
    def fit(cls, classifier: Any, text_options: dict[str, Any], task: Task) -> Self:
        preprocessor = Preprocessor(TextOptions(**text_options)) if text_options else None
        classifier.fit(preprocessor.fit(task) if preprocessor else task)
        return cls(classifier, preprocessor)

    def predict(self, documents: Documents) -> Any:
        return self.classifier.predict(self._transform(documents))

    @cached_property
    def _transform(self) -> Any:
        return self.preprocessor.transformer() if self.preprocessor else lambda same: same

    def save(self, plugin: Plugin, constructor: Any, folder: Path) -> int:
        """Returns the size in bytes."""
        folder.mkdir()
        if self.preprocessor:
            save_state(self.preprocessor, folder / _TEXT)
        if plugin.bundled:
            save_state(self.classifier, folder / _STATE)
        elif hasattr(constructor, "save") and hasattr(constructor, "load"):
            (folder / _OWN_FOLDER).mkdir()
            self.classifier.save(folder / _OWN_FOLDER)
        else:
            with (folder / _PICKLE).open("wb") as file:
                cloudpickle.dump(self.classifier, file)
        return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())

    @classmethod
    def load(cls, plugin: Plugin, constructor: Any, folder: Path, trust: bool = True) -> Self:
        """A bundled method needs no `constructor`, and without `trust` runs no saved code."""
        preprocessor = load_state(folder / _TEXT) if (folder / _TEXT).exists() else None
        if plugin.bundled:
            return cls(load_state(folder / _STATE, trust), preprocessor)
        if not (folder / _PICKLE).exists():
            return cls(constructor.load(folder / _OWN_FOLDER), preprocessor)
        with (folder / _PICKLE).open("rb") as file:
            return cls(cloudpickle.load(file), preprocessor)
