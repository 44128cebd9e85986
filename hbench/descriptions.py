"""Class descriptions as training documents, for peers too, which do not load the kernels."""

from dataclasses import replace

import numpy as np

from hbench.contract import Task
from hbench.labels import joined_labels, label_pairs


def with_descriptions(task: Task) -> Task:
    """The task with each class's description as one more document."""
    if not task.descriptions.counts.nnz:
        return task
    classes = np.union1d(label_pairs(task.labels)[1], task.taxonomy.leaves)
    described = classes[task.descriptions.counts.getnnz(axis=1)[classes] > 0]
    documents = task.documents.joined(task.descriptions[described])
    return replace(task, documents=documents, labels=joined_labels([task.labels, described]))
