"""What a class's name or title can teach, above all where the class has no documents."""

import re

import numpy as np
from scipy.sparse import csr_matrix

import hbench
from hbench import kernels

_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|_")


def new_classes(task: hbench.Task) -> np.ndarray:
    """The leaves that have a title or a description, and no training document."""
    leaves = np.setdiff1d(task.taxonomy.leaves, kernels.classes_of(task.labels))
    return leaves[task.descriptions.counts.getnnz(axis=1)[leaves] > 0]


def names_of(task: hbench.Task) -> hbench.Documents:
    """A document for each node, from its title. They are empty where the data has only counts."""
    vocabulary, shape = task.documents.vocabulary, task.descriptions.counts.shape
    if task.documents.texts is None:
        return hbench.Documents(csr_matrix(shape, dtype=np.float32), vocabulary)
    names = [_WORD_BREAK.sub(" ", name) for name in task.taxonomy.titles]
    columns = dict(zip(vocabulary, range(len(vocabulary)), strict=True))
    found = [
        (node, columns[term])
        for node, name in enumerate(names)
        for term in hbench.tokenize(name)
        if term in columns
    ]
    places = np.array(found, int).reshape(-1, 2).T
    return hbench.Documents(
        csr_matrix((np.ones(len(found), np.float32), places), shape), vocabulary, names
    )
