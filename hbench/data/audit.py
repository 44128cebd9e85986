"""What is in a data set, and what in it distorts a score."""

from collections import defaultdict
from collections.abc import Container, Mapping
from itertools import combinations

import numpy as np

from hbench.contract import Documents, Split
from hbench.data.splits import document_digests
from hbench.records import Audit
from hbench.taxonomy import Taxonomy


def audit(name: str, note: str, taxonomy: Taxonomy, splits: Mapping[str, Split]) -> Audit:
    sizes = np.bincount(splits["train"].labels, minlength=len(taxonomy))
    return Audit(
        name=name,
        note=note,
        taxonomy=taxonomy,
        documents={name: len(split) for name, split in splits.items()},
        training_sizes=sizes,
        findings=findings(taxonomy, splits, about=splits),
    )


def findings(taxonomy: Taxonomy, splits: Mapping[str, Split], about: Container[str]) -> list[str]:
    """For the splits in `about`. `splits` begins with train."""
    digests = {name: document_digests(split) for name, split in splits.items()}
    found = []

    def report(name: str, affected: np.ndarray, what: str) -> None:
        if name in about and (count := int(affected.sum())):
            split, first = splits[name], int(affected.argmax())
            example = taxonomy.label(split.labels[first])
            if not isinstance(split.documents, Documents) and split.documents[first]:
                example = f"{split.documents[first][:50]!r} in {example}"
            verb = "is" if count == 1 else "are"
            found.append(f"{count:,} of {len(split):,} {name} documents {verb} {what} ({example}).")

    for first, second in combinations(splits, 2):
        other = "training" if first == "train" else first
        copied = np.isin(digests[second], digests[first])
        report(second, copied, f"also in the {other} split, which inflates scores")
    labels = np.concatenate([split.labels for split in splits.values()])
    conflicting = _conflicting(np.concatenate(list(digests.values())), labels)
    for name, split in splits.items():
        unseen = ~np.isin(split.labels, splits["train"].labels)
        empty = _empty(split)
        report(name, unseen, "in classes with no training document")
        report(name, np.isin(digests[name], conflicting) & ~empty, "labelled otherwise in a copy")
        report(name, empty, "empty")
    return found + _lookalikes(taxonomy)


def _conflicting(digests: np.ndarray, labels: np.ndarray) -> np.ndarray:
    order = np.argsort(digests)
    digests, labels = digests[order], labels[order]
    return digests[1:][(digests[1:] == digests[:-1]) & (labels[1:] != labels[:-1])]


def _empty(split: Split) -> np.ndarray:
    if isinstance(split.documents, Documents):
        return np.diff(split.documents.counts.indptr) == 0
    return np.array([not text for text in split.documents], bool)


def _lookalikes(taxonomy: Taxonomy) -> list[str]:
    siblings = defaultdict(list)
    for node, name in enumerate(taxonomy.names):
        siblings[taxonomy.parents[node], name.casefold().rstrip(".")].append(node)
    alike = [nodes for nodes in siblings.values() if len(nodes) > 1]
    if not alike:
        return []
    first, second = (repr(taxonomy.label(node)) for node in alike[0][:2])
    return [
        f"{sum(map(len, alike)):,} categories differ from a sibling only in letter case or a full "
        f"stop, and count as different ({first} and {second})."
    ]
