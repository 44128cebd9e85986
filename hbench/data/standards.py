"""Recognising the data sets that have published results, whatever their folders are called."""

from collections.abc import Mapping
from hashlib import file_digest
from pathlib import Path

import numpy as np

from hbench.contract import Dataset, Documents
from hbench.data.downloads import DBPEDIA_FILES

_LSHTC1_CLASSES = 12_294
_LSHTC1_FEATURES = {"1": 347_255, "2": 71_322, "3": 368_113, "4": 368_113}
_DBPEDIA_LEVELS = [9, 70, 219]


def recognise(name: str, dataset: Dataset, files: Mapping[str, Path] | None = None) -> str | None:
    """`files` are those that the data set was read from, by split."""
    taxonomy, train = dataset.taxonomy, dataset.splits["train"].documents
    if isinstance(train, Documents):
        task = name.casefold().rpartition("task")[2].replace("lshtc1-large", "1")
        if task in _LSHTC1_FEATURES and len(taxonomy.leaves) == _LSHTC1_CLASSES:
            # The published counts may or may not include the document number.
            features = np.count_nonzero(train.counts.getnnz(axis=0))
            if abs(features / _LSHTC1_FEATURES[task] - 1) < 0.001:
                return f"lshtc1-large-task{task}"
        return None
    # The same files make another task if only some of their levels are read.
    if files and np.bincount(taxonomy.depths)[1:].tolist() == _DBPEDIA_LEVELS:
        checksums = [_checksum(files[split]) for split in Dataset.SPLITS if split in files]
        return "dbpedia" if checksums == list(DBPEDIA_FILES.values()) else None
    return None


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
