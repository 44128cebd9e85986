"""The default vectoriser."""

from dataclasses import dataclass

from scipy.sparse import csr_matrix

import hbench
from hbench import kernels


@hbench.storable("tfidf")
@dataclass
class TfIdf:
    """Sublinear TF-IDF of the term counts, with each document scaled to unit length."""

    weigh: kernels.TfIdf = hbench.state()

    multilabel = True

    def fit(self, task: hbench.Task) -> None:
        self.weigh = kernels.TfIdf.fit(task.documents.counts)

    def transform(self, documents: hbench.Documents) -> csr_matrix:
        return self.weigh(documents.counts)


@hbench.hookimpl
def hbench_vectorizers() -> dict[str, type]:
    return {"tfidf": TfIdf}
