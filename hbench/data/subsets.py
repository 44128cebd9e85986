"""A data set cut down to some of its classes."""

from dataclasses import replace

import numpy as np

from hbench.contract import Dataset, Documents, Split
from hbench.data.splits import class_lots
from hbench.errors import UsageError
from hbench.labels import label_matrix
from hbench.taxonomy import Taxonomy


def keep_classes(dataset: Dataset, count: int) -> Dataset:
    """`count` of the training classes, with their documents and all their ancestors.

    They are drawn by a hash of their paths, so a smaller subset lies within a larger one.
    """
    tree, classes = dataset.taxonomy, np.unique(dataset.splits["train"].labels)
    if count > len(classes):
        raise UsageError(f"This data set has only {len(classes):,} classes. Leave out --classes.")
    if count == len(classes):
        return dataset
    chosen = classes[np.argsort(class_lots(tree, classes, b"subset"))[:count]]
    nodes = tree.with_ancestors(label_matrix(chosen[None], len(tree))).indices
    parents = tree.parents[nodes]
    pruned = Taxonomy(
        tuple(tree.names[node] for node in nodes),
        np.where(parents == Taxonomy.ROOT, parents, np.searchsorted(nodes, parents)),
        tuple(tree.titles[node] for node in nodes),
        np.searchsorted(nodes, tree.extra_edges[np.isin(tree.extra_edges[:, 0], nodes)]),
    )

    splits = {}
    for name, split in dataset.splits.items():
        kept = split[np.flatnonzero(np.isin(split.labels, chosen))]
        if not len(kept):
            raise UsageError(f"Those {count} classes have no {name} document. Raise --classes.")
        splits[name] = Split(kept.documents, np.searchsorted(nodes, kept.labels))
    described = dataset.descriptions
    if described is not None:
        described = (
            described[nodes] if isinstance(described, Documents) else [described[n] for n in nodes]
        )
    return replace(dataset, taxonomy=pruned, splits=splits, descriptions=described)
