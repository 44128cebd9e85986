"""A data set cut down to some of its classes."""

from collections.abc import Container
from dataclasses import replace

import numpy as np

from hbench.contract import Dataset, Documents, Split
from hbench.data.splits import class_lots
from hbench.errors import UsageError
from hbench.labels import are_sets, class_sizes, label_matrix, label_pairs, matrix_of_sizes


def keep_classes(dataset: Dataset, count: int, needed: Container[str] = Dataset.SPLITS) -> Dataset:
    """`count` of the training classes, with their documents and all their ancestors.

    They are drawn by a hash of their paths, so a smaller subset lies within a larger one. A
    document loses its other labels, and an emptied split is dropped unless it is `needed`.
    """
    tree = dataset.taxonomy
    classes = np.flatnonzero(class_sizes(dataset.splits["train"].labels, len(tree)))
    if count > len(classes):
        raise UsageError(f"This data set has only {len(classes):,} classes. Leave out --classes.")
    if count == len(classes):
        return dataset
    chosen = classes[np.argsort(class_lots(tree, classes, b"subset"))[:count]]
    nodes = tree.with_ancestors(label_matrix(chosen[None], len(tree))).indices

    splits = {}
    for name, split in dataset.splits.items():
        rows, labels = label_pairs(split.labels)
        kept = np.isin(labels, chosen)
        rows, sizes = np.unique(rows[kept], return_counts=True)
        labels = np.searchsorted(nodes, labels[kept])
        if len(rows):
            if are_sets(split.labels):
                labels = matrix_of_sizes(labels, sizes, len(nodes))
            splits[name] = Split(split[rows].documents, labels)
        elif name in needed:
            raise UsageError(f"Those {count} classes have no {name} document. Raise --classes.")
    described = dataset.descriptions
    if described is not None:
        described = (
            described[nodes] if isinstance(described, Documents) else [described[n] for n in nodes]
        )
    return replace(dataset, taxonomy=tree.subgraph(nodes), splits=splits, descriptions=described)
