"""Data sets of vectors: LSHTC1-4, LibSVM and the Extreme Classification Repository."""

from collections.abc import Mapping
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
    Terms,
    as_documents,
    as_numpy,
    documents_in,
    read_vectors,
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
    terms: Terms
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

    def number(self, name: str, path: Path, line: int) -> int:
        if name in self.numbers:
            return self.numbers[name]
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
    numbered = single and (lshtc1 or _zero_numbers_documents(parts["train"].terms))
    documents = as_documents([part.terms for part in parts.values()], without_zero=numbered)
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
        labels == _HIDDEN_LABEL for labels, _ in documents_in(file.lines())
    )


def _read_part(file: TextFile, names: _Names) -> _Part:
    from pyarrow import chunked_array, compute

    written, terms = read_vectors(file.path, file.lines())
    written = compute.utf8_trim_whitespace(written)
    labelled = as_numpy(compute.binary_length(written), np.int64) > 0
    if not (kept := labelled | (terms.sizes > 0)).any():
        raise UsageError(f"{file.path} has no documents.")
    lists = compute.split_pattern(written, ",")
    sizes = as_numpy(compute.list_value_length(lists), np.int32)
    rows = np.repeat(np.arange(len(sizes)), sizes)
    coded = compute.dictionary_encode(compute.utf8_trim_whitespace(compute.list_flatten(lists)))
    codes = as_numpy(chunked_array([each.indices for each in coded.chunks]), np.int32)
    codes, rows = codes[labelled[rows]], rows[labelled[rows]]

    # Only the distinct labels pass through Python, in the order that they first appear.
    distinct = coded.chunks[-1].dictionary.to_pylist()
    firsts = np.full(len(distinct), len(codes))
    np.minimum.at(firsts, codes, np.arange(len(codes)))
    order = np.argsort(firsts)[: np.count_nonzero(firsts < len(codes))]
    numbers = np.zeros(len(distinct), np.int32)
    for code, row in zip(order.tolist(), rows[firsts[order]].tolist(), strict=True):
        if not LABELS.fullmatch(name := distinct[code]):
            cause = f"expected labels parted by commas, not {written[row].as_py()[:40]!r}."
            raise bad_line(file.path, row + 1, cause)
        numbers[code] = names.number(name, file.path, row + 1)

    sizes, unlabelled = (sizes * labelled)[kept], np.flatnonzero(kept & ~labelled) + 1
    if (header := SIZES_HEADER.fullmatch(file.head[0].strip())) and int(header[1]) != len(sizes):
        cause = f"the header counts {int(header[1]):,} documents, and the file has {len(sizes):,}."
        raise bad_line(file.path, 1, f"{cause} Get the whole file, or remove that line.")
    return _Part(
        file.path,
        terms._replace(sizes=terms.sizes[kept]),
        numbers[codes],
        sizes,
        unlabelled.tolist(),
    )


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


def _zero_numbers_documents(terms: Terms) -> bool:
    """As in LSHTC1, whose files are sorted by label, so that the number would give it away."""
    numbers, documents = terms.values[terms.ids == 0], len(terms.sizes)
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
