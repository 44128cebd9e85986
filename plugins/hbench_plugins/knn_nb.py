"""After the LSHTC1 entry Turing: kNN finds candidate classes, then naive Bayes decides.

The weighting, the smoothing and the pruned search are ours.
"""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_matrix, identity

import hbench
from hbench import kernels


@hbench.storable("knn-nb")
@dataclass
class KnnNaiveBayes:
    """Multinomial naive Bayes, smoothed towards the parent, over the nearest neighbours' classes.

    A class's term distribution mixes its own, its parent's and the corpus's, in the proportions
    `class_share`, `parent_share` and the rest. Documents are damped and scaled to unit length
    (Rennie et al., ICML 2003), so the log prior is scaled too, by `prior_weight`. The search reads
    about `effort` postings a document; None makes it exact.
    """

    neighbours: int = 20
    class_share: float = 0.2
    parent_share: float = 0.05
    prior_weight: float = 0.3
    effort: int | None = 4000

    weigh: kernels.TfIdf = hbench.state()
    index: kernels.Index = hbench.state()
    commonest: hbench.Nodes = hbench.state()
    parents: hbench.Nodes = hbench.state()
    labels: hbench.Nodes = hbench.state()
    own: kernels.Linear = hbench.state()
    pooled: kernels.Linear = hbench.state()
    depth: int = hbench.state(kernels.RANKED)

    tuning_grid: ClassVar = {"class_share": [0.05, 0.2, 0.5], "prior_weight": [0, 0.3, 1]}
    citation = "After the LSHTC1 entry Turing (2009)."

    def fit(self, task: hbench.Task) -> None:
        corpus_share = 1 - self.class_share - self.parent_share
        if min(self.class_share, corpus_share) <= 0 or self.parent_share < 0:
            raise ValueError("class_share and parent_share must be positive and sum to less than 1")
        self.weigh, vectors, labels = kernels.weighted_examples(task)
        self.index = kernels.Index.of(vectors, self.effort)
        self.commonest = kernels.commonest(labels)
        tree, self.depth = task.taxonomy, task.depth
        self.parents = kernels.groups_above(tree)
        self.labels = np.append(labels, -1).astype(np.int32)  # Maps padding to padding.

        def distributions(nodes: np.ndarray, share: float) -> csr_matrix:
            sums = kernels.sum_rows(kernels.membership(nodes, len(tree)), vectors)
            totals = np.maximum(np.asarray(sums.sum(axis=1)).ravel(), 1e-9)
            sums.data *= np.repeat(share / totals, np.diff(sums.indptr))
            return sums

        own = distributions(labels, self.class_share)
        pooled = distributions(self.parents[labels], self.parent_share)
        corpus = distributions(np.zeros_like(labels), corpus_share)[0].toarray().ravel()

        # log(corpus + pooled + own) is log(corpus), the same for all classes, plus two terms that
        # are zero wherever the parent or the class lacks the word. So the model stays sparse.
        parent_of_entry = np.repeat(self.parents[:-1], np.diff(own.indptr))
        one_term = identity(vectors.shape[1], np.float32, "csr")
        lent = kernels.Linear(pooled).scores(one_term, parent_of_entry, own.indices)
        np.log1p(own.data / (lent + corpus[own.indices]), out=own.data)
        np.log1p(pooled.data / corpus[pooled.indices], out=pooled.data)
        prior = np.log(np.maximum(np.bincount(labels, minlength=len(tree)), 1))
        self.own = kernels.Linear(own, self.prior_weight * prior)
        self.pooled = kernels.Linear(pooled)

    def check_state(self, nodes: int) -> None:
        if len(self.labels) != len(self.index) + 1:
            raise ValueError("each neighbour needs a label")

    def predict(self, documents: hbench.Documents) -> hbench.Ranking:
        neighbours = kernels.for_depth(self.neighbours, self.depth)
        return kernels.in_batches(documents.counts, neighbours, partial(self._rank, neighbours))

    def _rank(self, count: int, counts: csr_matrix) -> hbench.Ranking:
        neighbours = self.index.search(self.weigh(counts), count).nodes
        nodes = kernels.distinct(kernels.or_else(self.labels[neighbours], self.commonest))
        # The likelihood ratios already favour rare terms; idf would do so a second time.
        vectors = kernels.TfIdf(np.ones_like(self.weigh.idf))(counts)
        scores = self.own.scores(vectors, nodes) + self.pooled.scores(vectors, self.parents[nodes])
        return kernels.best(nodes, scores, kernels.places(self.depth, len(self.commonest)))


@hbench.hookimpl
def hbench_classifiers() -> dict[str, type]:
    return {"knn-nb": KnnNaiveBayes}
