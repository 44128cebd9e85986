"""The classifiers that a strategy places in the tree.

A learner's `fit(vectors, decomposition, task)` returns a model with `scores(vectors, branches,
documents)`: a logit for each pair of a branch and a row of `vectors`, and 0 for branch -1.
"""

from collections.abc import Callable
from typing import Any

import hbench
from hbench_plugins.strategies.learners.estimator import Estimators, from_import_path
from hbench_plugins.strategies.learners.linear import LinearLearner, LinearModel
from hbench_plugins.strategies.learners.mlp import Mlp, Networks

LearnedModel = LinearModel | Networks | Estimators

_LEARNERS: dict[str, type] = {"linear": LinearLearner, "mlp": Mlp}


def find_learner(name: str) -> Callable[..., Any]:
    if name in _LEARNERS:
        return _LEARNERS[name]
    if "." not in name:
        raise hbench.UsageError(
            f"There is no learner {name!r}. Give {', '.join(_LEARNERS)}, or a scikit-learn "
            "classifier's import path, such as sklearn.svm.LinearSVC."
        )
    return from_import_path(name)
