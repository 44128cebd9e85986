"""A fitted classifier as a folder."""

from pathlib import Path
from typing import Any

import cloudpickle

_PICKLE = "model.pickle"


def save_model(constructor: Any, classifier: Any, folder: Path) -> int:
    """Returns the size in bytes."""
    folder.mkdir()
    if _saves_itself(constructor):
        classifier.save(folder)
    else:
        with (folder / _PICKLE).open("wb") as file:
            cloudpickle.dump(classifier, file)
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def load_model(constructor: Any, folder: Path) -> Any:
    if _saves_itself(constructor):
        return constructor.load(folder)
    with (folder / _PICKLE).open("rb") as file:
        return cloudpickle.load(file)


def _saves_itself(constructor: Any) -> bool:
    return hasattr(constructor, "save") and hasattr(constructor, "load")
