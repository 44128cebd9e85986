"""Choosing the negatives of a branch that has too many to look at them all."""

import numpy as np
from scipy.sparse import csr_matrix, vstack

from hbench.kernels.descent import Descent
from hbench.kernels.groups import membership

AFFORDABLE_RIVALRY = 64
"""How many negatives for each positive are cheap enough to look at them all."""


def hard_negatives(
    descent: Descent,
    members: csr_matrix,
    pools: csr_matrix,
    pool_of: np.ndarray,
    narrowed: np.ndarray,
    rivals: np.ndarray,
) -> tuple[csr_matrix, np.ndarray]:
    """`pools` and `pool_of` as `train_svms` takes them, with a pool for each `narrowed` branch.

    It holds the documents of the branch's old pool whose row of `rivals` has a class under it.
    Its siblings' documents are added where they are few enough.
    """
    routes, parents = descent.routes, descent.parents
    steps = np.where(np.append(narrowed, False)[routes], routes, -1)
    near = membership(steps, len(narrowed)) @ membership(rivals, len(routes))
    old = np.repeat(pool_of, np.diff(near.indptr))
    if near.nnz and np.diff(pools.indptr)[old].min() < len(rivals):
        near.data = np.asarray(pools[old, near.indices]).ravel()
        near.eliminate_zeros()
    sizes = np.diff(members.indptr)
    few = narrowed & (sizes[parents] <= AFFORDABLE_RIVALRY * sizes)
    above = membership(np.where(few, parents, -1), len(few)).T.tocsr()
    return (
        vstack([pools, near + above @ members], format="csr"),
        np.where(narrowed, pools.shape[0] + np.arange(len(narrowed)), pool_of),
    )
