"""What is in a data set, and what in it distorts a score."""

import re
from collections import defaultdict
from collections.abc import Container, Mapping
from itertools import combinations

import numpy as np

from hbench.contract import Documents, Split
from hbench.data.splits import document_digests, label_digests
from hbench.errors import UsageError
from hbench.labels import class_sizes, label_pairs
from hbench.records import Audit
from hbench.taxonomy import Taxonomy
from hbench.text.tokens import tokenize

_MANY = 0.1
_LABELS_SHOWN = 2
_ASCII_TERM = re.compile("[A-Za-z0-9]")


def audit(name: str, note: str, taxonomy: Taxonomy, splits: Mapping[str, Split]) -> Audit:
    return Audit(
        name=name,
        note=note,
        taxonomy=taxonomy,
        documents={name: len(split) for name, split in splits.items()},
        training_sizes=class_sizes(splits["train"].labels, len(taxonomy)),
        findings=findings(taxonomy, splits, about=splits),
    )


def findings(taxonomy: Taxonomy, splits: Mapping[str, Split], about: Container[str]) -> list[str]:
    """For the splits in `about`. `splits` begins with train."""
    digests = {name: document_digests(split) for name, split in splits.items()}
    untrained = class_sizes(splits["train"].labels, len(taxonomy)) == 0
    found = []

    def report(name: str, affected: np.ndarray, what: str, always: bool = False) -> None:
        if (always or name in about) and (count := int(affected.sum())):
            split, first = splits[name], int(affected.argmax())
            example = _written(taxonomy, label_pairs(split.labels[[first]])[1], untrained)
            if not isinstance(split.documents, Documents) and split.documents[first]:
                example = f"{split.documents[first][:50]!r} in {example}"
            verb = "is" if count == 1 else "are"
            found.append(f"{count:,} of {len(split):,} {name} documents {verb} {what} ({example}).")

    for first, second in combinations(splits, 2):
        other = "training" if first == "train" else first
        copied = np.isin(digests[second], digests[first])
        report(second, copied, f"also in the {other} split, which inflates scores")
    labels = np.concatenate([label_digests(split.labels) for split in splits.values()])
    conflicting = _conflicting(np.concatenate(list(digests.values())), labels)
    for name, split in splits.items():
        rows, nodes = label_pairs(split.labels)
        unseen = np.bincount(rows[untrained[nodes]], minlength=len(split)) > 0
        empty = _empty(split)
        report(name, unseen, "in classes with no training document")
        report(name, np.bincount(rows, minlength=len(split)) == 0, "without a label")
        report(name, np.isin(digests[name], conflicting) & ~empty, "labelled otherwise in a copy")
        # Many such training documents distort the score of any split.
        for affected, what in ((empty, "empty"), (_termless(split) & ~empty, "without a term")):
            report(name, affected, what, always=affected.sum() >= _MANY * len(split))
    return found + _lookalikes(taxonomy)


def _written(taxonomy: Taxonomy, nodes: np.ndarray, untrained: np.ndarray) -> str:
    """One label by its path. Of several, the titles of a few, with the untrained ones first."""
    if len(nodes) == 1:
        return taxonomy.title_label(nodes[0])
    shown = nodes[np.argsort(~untrained[nodes], kind="stable")][:_LABELS_SHOWN]
    titles = [taxonomy.titles[node] for node in shown] + ["..."] * (len(nodes) > len(shown))
    return "; ".join(titles) or "no class"


def check_terms(splits: Mapping[str, Split]) -> None:
    """Refuse a split on which every method would only be guessing."""
    for name, split in splits.items():
        if len(split) and _termless(split).all():
            raise UsageError(
                f"None of the {len(split):,} {name} documents has a term (a letter or a digit), "
                "so a score would mean nothing. Check the files, and --text."
            )


def unknown_terms(split: str, scored: Documents) -> list[str]:
    """A finding if many are left without a term, once only training's terms are kept."""
    if 2 * (count := int((np.diff(scored.counts.indptr) == 0).sum())) <= len(scored):
        return []
    return [f"{count:,} of {len(scored):,} {split} documents share no term with training."]


def _termless(split: Split) -> np.ndarray:
    if isinstance(split.documents, Documents):
        return _empty(split)
    return np.array([not _has_term(text) for text in split.documents], bool)


def _has_term(text: str) -> bool:
    return bool(_ASCII_TERM.search(text) or tokenize(text))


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
