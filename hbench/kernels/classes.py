"""Which documents each class has, whether a document has one label or a set."""

import numpy as np
from scipy.sparse import csr_matrix

from hbench.kernels.groups import membership
from hbench.labels import Labels, label_pairs


def classes_of(labels: Labels) -> np.ndarray:
    """The nodes that are some document's label, in order."""
    return np.unique(label_pairs(labels)[1])


def commonest(labels: Labels) -> np.ndarray:
    classes, sizes = np.unique(label_pairs(labels)[1], return_counts=True)
    return classes[np.argsort(-sizes, kind="stable")].astype(np.int32)


def members_of(labels: Labels, count: int, via: np.ndarray | None = None) -> csr_matrix:
    """A (count, documents) `membership` of each document's labels.

    With `via`, which has an id or a row of ids for each node, a label stands for those: its group,
    say, or its path.
    """
    if isinstance(labels, np.ndarray):
        return membership(labels if via is None else via[labels], count)
    own = count if via is None else len(via)
    if labels.indices.max(initial=-1) >= own:
        raise ValueError(f"node ids must be from 0 to {own - 1}")
    ones = np.ones(labels.nnz, np.float32)
    members = csr_matrix((ones, labels.indices, labels.indptr), (labels.shape[0], own)).T.tocsr()
    if via is not None:
        members = membership(via, count) @ members
        members.data[:] = 1
        members.sort_indices()
    return members


def are_labels(labels: Labels, nodes: np.ndarray) -> np.ndarray:
    """Whether each of `nodes`, which has a row for each document, is a label of that document."""
    if isinstance(labels, np.ndarray):
        return np.asarray(nodes == labels[:, None])
    documents = np.repeat(np.arange(len(nodes)), nodes.shape[1])
    found = np.asarray(labels[documents, np.maximum(nodes, 0).ravel()]).reshape(nodes.shape)
    return np.asarray((found != 0) & (nodes >= 0))
