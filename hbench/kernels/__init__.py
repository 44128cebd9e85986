"""Compiled sparse routines and solvers, public to every plugin. docs/kernels.md describes them.

They use NUMBA_NUM_THREADS threads, which the runner sets, and their results do not depend on it.
"""

from hbench.kernels.descent import Descent
from hbench.kernels.groups import membership, sum_rows
from hbench.kernels.linear import Linear
from hbench.kernels.passive_aggressive import train_passive_aggressive
from hbench.kernels.search import Index, best
from hbench.kernels.shortlist import RANKED, Shortlist, commonest, in_batches, or_else
from hbench.kernels.svm import train_svms
from hbench.kernels.weighting import TfIdf, weighted_examples

__all__ = [
    "RANKED",
    "Descent",
    "Index",
    "Linear",
    "Shortlist",
    "TfIdf",
    "best",
    "commonest",
    "in_batches",
    "membership",
    "or_else",
    "sum_rows",
    "train_passive_aggressive",
    "train_svms",
    "weighted_examples",
]
