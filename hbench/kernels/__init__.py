"""Compiled sparse routines and solvers, public to every plugin. docs/kernels.md describes them.

They use NUMBA_NUM_THREADS threads, which the runner sets, and their results do not depend on it.
Importing a module compiles its kernels, so those that few methods use are imported on demand.
"""

from typing import TYPE_CHECKING

import lazy_loader

from hbench.contract import RANKED, Documents
from hbench.descriptions import with_descriptions
from hbench.kernels.classes import are_labels, classes_of, commonest, members_of
from hbench.kernels.descent import Descent
from hbench.kernels.groups import groups_above, membership, sum_rows
from hbench.kernels.linear import Linear
from hbench.kernels.negatives import AFFORDABLE_RIVALRY, hard_negatives
from hbench.kernels.search import DenseIndex, Index, best
from hbench.kernels.shortlist import Shortlist, distinct, for_depth, in_batches, or_else, places
from hbench.kernels.svm import train_svms
from hbench.kernels.weighting import TfIdf, unit_rows, weighted_examples

if TYPE_CHECKING:
    from hbench.kernels.grams import Grams
    from hbench.kernels.multiclass import (
        shuffled_epochs,
        train_crammer_singer,
        train_passive_aggressive,
    )
    from hbench.kernels.ooz import train_ooz
    from hbench.kernels.quadratic import Quadratic, train_quadratic_svms

ON_DEMAND = {
    "grams": ["Grams"],
    "multiclass": ["shuffled_epochs", "train_crammer_singer", "train_passive_aggressive"],
    "ooz": ["train_ooz"],
    "quadratic": ["Quadratic", "train_quadratic_svms"],
}
if not TYPE_CHECKING:
    __getattr__, *_ = lazy_loader.attach(__name__, submod_attrs=ON_DEMAND)

joined = Documents.joined

__all__ = [
    "AFFORDABLE_RIVALRY",
    "RANKED",
    "DenseIndex",
    "Descent",
    "Grams",
    "Index",
    "Linear",
    "Quadratic",
    "Shortlist",
    "TfIdf",
    "are_labels",
    "best",
    "classes_of",
    "commonest",
    "distinct",
    "for_depth",
    "groups_above",
    "hard_negatives",
    "in_batches",
    "joined",
    "members_of",
    "membership",
    "or_else",
    "places",
    "shuffled_epochs",
    "sum_rows",
    "train_crammer_singer",
    "train_ooz",
    "train_passive_aggressive",
    "train_quadratic_svms",
    "train_svms",
    "unit_rows",
    "weighted_examples",
    "with_descriptions",
]
