"""Data sets of vectors: LSHTC1-4, LibSVM and the Extreme Classification Repository."""

from array import array
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hbench.contract import Dataset, Documents, Split
from hbench.data.files import TextFile, bad_line
from hbench.data.hierarchy import read_cat_hier, read_hierarchy
from hbench.data.hierarchy.graph import Hierarchy
from hbench.data.hierarchy.listing import counted
from hbench.data.limits import MAX_CLASSES
from hbench.data.lines.folder import DESCRIPTIONS, LSHTC1_HIERARCHY, LSHTC_HIERARCHIES
from hbench.data.lines.vectors import (
    KAGGLE_TEST_HEADER,
    LABELS,
    SIZES_HEADER,
    Block,
    as_documents,
    blocks_of,
    documents_in,
)
from hbench.data.names import Lookup
from hbench.data.tables.table import Table
from hbench.errors import UsageError
from hbench.labels import label_matrix, matrix_of_sizes, settled_labels
from hbench.taxonomy import Taxonomy

_HIDDEN_LABEL = "0"
_FEW = 5
"""So many documents may have different counts of a term by chance."""
_UNKNOWN = -1
_SKIP_MEND = "--skip-bad-labels leaves out such lines."


class _Part(NamedTuple):
    path: Path
    blocks: list[Block]
    labels: np.ndarray
    """Every document's in turn, by their numbers in `_Names`."""
    sizes: np.ndarray
    unlabelled: list[int]
    """The lines without a label."""


class _Names:
    """The distinct labels, numbered, with where each first appears."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}
        self.places: list[tuple[Path, int]] = []

    def add(self, name: str, path: Path, line: int) -> int:
        if len(self.places) == MAX_CLASSES:
            raise bad_line(path, line, f"the limit is {MAX_CLASSES:,} classes.")
        self.places.append((path, line))
        return self.numbers.setdefault(name, len(self.numbers))


def read_vector_set(
    files: Mapping[str, TextFile], table: Table, hierarchy_file: Path | None
) -> Dataset:
    """`files` are the splits and LSHTC's class descriptions. `hierarchy_file` is their folder's."""
    names, parts = _Names(), {}
    for role in sorted(files, key=lambda role: role != "train"):
        if role != "test" or not _labels_are_hidden(files[role], names):
            parts[role] = _read_part(files[role], names)
    if "test" in files and not parts.keys() & {"test", "validation"}:
        cause = f"The labels in {files['test'].path} are all 0."
        raise UsageError(f"{cause} Add validation.txt to score, or name the training file alone.")
    hierarchy = _hierarchy(names, table, hierarchy_file)
    taxonomy, nodes = hierarchy.taxonomy, _nodes(names, hierarchy, table.skip_bad_labels)

    single = all(part.sizes.max() <= 1 for part in parts.values())
    for part in parts.values():
        # Among sets an empty one is an answer. Among single labels it is a slip.
        if single and part.unlabelled and not table.skip_bad_labels:
            raise bad_line(part.path, part.unlabelled[0], f"this line has no label. {_SKIP_MEND}")
    lshtc1 = hierarchy_file is not None and hierarchy_file.name == LSHTC1_HIERARCHY
    numbered = single and (lshtc1 or _zero_numbers_documents(parts["train"].blocks))
    documents = as_documents([part.blocks for part in parts.values()], without_zero=numbered)
    splits = {
        role: _labelled(each, part, nodes, len(taxonomy), table.skip_bad_labels)
        for (role, part), each in zip(parts.items(), documents, strict=True)
    }
    notes = [hierarchy.note]
    if skipped := sum(map(len, documents)) - sum(map(len, splits.values())):
        notes.append(f"{counted(skipped, 'line')} left out, with no label or an unknown one.")
    if numbered and not lshtc1:
        notes.append("Feature 0 numbers the documents, and is left out.")
    descriptions = _by_node(splits.pop(DESCRIPTIONS), taxonomy) if DESCRIPTIONS in splits else None
    labels = settled_labels({role: split.labels for role, split in splits.items()}, taxonomy)
    splits = {role: replace(split, labels=labels[role]) for role, split in splits.items()}
    return Dataset(taxonomy, splits, descriptions, note=" ".join(notes).strip())


def _labels_are_hidden(file: TextFile, names: _Names) -> bool:
    if file.head[:1] and file.head[0].strip() == KAGGLE_TEST_HEADER:
        return True
    return _HIDDEN_LABEL not in names.numbers and all(
        labels == _HIDDEN_LABEL for _, labels, _ in documents_in(file.lines())
    )


def _read_part(file: TextFile, names: _Names) -> _Part:
    labels, sizes, unlabelled, known = array("i"), array("i"), [], names.numbers

    def terms() -> Iterator[tuple[int, str]]:
        for line, written, text in documents_in(file.lines()):
            if not written:
                unlabelled.append(line)
            elif not LABELS.fullmatch(written):
                cause = f"expected labels parted by commas, not {written[:40]!r}."
                raise bad_line(file.path, line, cause)
            found = written.replace(",", " ").split()
            labels.extend(
                [known[n] if n in known else names.add(n, file.path, line) for n in found]
            )
            sizes.append(len(found))
            yield line, text

    blocks = list(blocks_of(file.path, terms()))
    if not sizes:
        raise UsageError(f"{file.path} has no documents.")
    if (header := SIZES_HEADER.fullmatch(file.head[0].strip())) and int(header[1]) != len(sizes):
        cause = f"the header counts {int(header[1]):,} documents, and the file has {len(sizes):,}."
        raise bad_line(file.path, 1, f"{cause} Get the whole file, or remove that line.")
    return _Part(file.path, blocks, np.asarray(labels), np.asarray(sizes), unlabelled)


def _hierarchy(names: _Names, table: Table, file: Path | None) -> Hierarchy:
    if file and file.name in LSHTC_HIERARCHIES:
        return read_cat_hier(file, table.taxonomy_encoding or table.encoding)
    if file or table.taxonomy or table.code_levels:
        return read_hierarchy(replace(table, taxonomy=table.taxonomy or file), names.numbers)
    flat = Taxonomy.from_paths((name,) for name in names.numbers)
    return Hierarchy(flat, None, "vectors, with no hierarchy.", annotated=False)


def _nodes(names: _Names, hierarchy: Hierarchy, skip: bool) -> np.ndarray:
    lookup, nodes = Lookup(hierarchy.taxonomy), np.full(len(names.numbers), _UNKNOWN, np.int32)
    for number, name in enumerate(names.numbers):
        try:
            if (node := lookup.find(name)) is not None:
                nodes[number] = node
            elif not skip:
                raise ValueError(f"category {name[:40]!r} is not in the taxonomy. {_SKIP_MEND}")
        except ValueError as error:
            raise bad_line(*names.places[number], str(error)) from None
    return nodes


def _zero_numbers_documents(blocks: list[Block]) -> bool:
    """As in LSHTC1, whose files are sorted by label, so that the number would give it away."""
    numbers = np.concatenate([block.values[block.ids == 0] for block in blocks])
    documents = sum(len(block.sizes) for block in blocks)
    return len(np.unique(numbers)) == documents > _FEW and not (numbers % 1).any()


def _labelled(
    documents: Documents, part: _Part, nodes: np.ndarray, width: int, skip: bool
) -> Split:
    """With `skip`, without the documents that have no label or an unknown one."""
    labels = nodes[part.labels]
    kept = part.sizes > 0
    kept[np.repeat(np.arange(len(kept)), part.sizes)[labels == _UNKNOWN]] = False
    if not kept.any():
        raise UsageError(f"No line of {part.path} has a known label.")
    split = Split(documents, matrix_of_sizes(labels.clip(0), part.sizes, width))
    return split[np.flatnonzero(kept)] if skip and not kept.all() else split


def _by_node(described: Split, taxonomy: Taxonomy) -> Documents:
    assert isinstance(described.documents, Documents)
    by_node = label_matrix(described.labels, len(taxonomy)).T.tocsr()
    return Documents(by_node @ described.documents.counts, described.documents.vocabulary)
