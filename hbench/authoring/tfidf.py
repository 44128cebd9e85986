"""The weighting that peers and adapted estimators get, without the kernels' cost in memory."""

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import TfidfTransformer


class SublinearTfidf(TfidfTransformer):
    """`kernels.TfIdf` as a scikit-learn transformer.

    It equals `sublinear_tf=True` on whole counts. A value below 1 is kept as it is, since the
    logarithm would turn the weights of a vector that is already weighted negative.
    """

    def transform(self, X: csr_matrix, copy: bool = True) -> csr_matrix:
        damped = csr_matrix(X, dtype=np.float32, copy=copy)
        damped.sort_indices()  # PECOS insists.
        above_one = damped.data > 1
        np.log(damped.data, out=damped.data, where=above_one)
        damped.data += above_one
        return super().transform(damped, copy=False)
