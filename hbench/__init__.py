"""Compare hierarchical text classifiers on accuracy, time and memory."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hbench.api.boards import board as board
    from hbench.api.boards import published_results as published_results
    from hbench.api.datasets import export_dataset as export_dataset
    from hbench.api.scaling import scale as scale
    from hbench.api.scoring import score as score
    from hbench.api.submission import submit as submit
    from hbench.contract import Dataset as Dataset
    from hbench.contract import Documents as Documents
    from hbench.contract import Ranking as Ranking
    from hbench.contract import Split as Split
    from hbench.contract import Task as Task
    from hbench.errors import UsageError as UsageError
    from hbench.hooks import hookimpl as hookimpl
    from hbench.metrics import evaluate as evaluate
    from hbench.taxonomy import Taxonomy as Taxonomy

# Imported on first use: a worker must not pay for SQLAlchemy, nor `hbench --help` for NumPy.
_MODULE_OF = {
    "board": "api.boards",
    "published_results": "api.boards",
    "scale": "api.scaling",
    "export_dataset": "api.datasets",
    "score": "api.scoring",
    "submit": "api.submission",
    "Dataset": "contract",
    "Documents": "contract",
    "Ranking": "contract",
    "Split": "contract",
    "Task": "contract",
    "UsageError": "errors",
    "hookimpl": "hooks",
    "evaluate": "metrics",
    "Taxonomy": "taxonomy",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'hbench' has no attribute {name!r}")
    return getattr(import_module(f"hbench.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
