"""Recognising the data sets that have published results, whatever their folders are called."""

import numpy as np

from hbench.contract import Dataset, Documents

_LSHTC1_CLASSES = 12_294
_LSHTC1_FEATURES = {"1": 347_255, "2": 71_322, "3": 368_113, "4": 368_113}
_DBPEDIA_LEVELS = [9, 70, 219]
_DBPEDIA_DOCUMENTS = 342_782


def recognise(name: str, dataset: Dataset) -> str | None:
    taxonomy, train = dataset.taxonomy, dataset.splits["train"].documents
    if isinstance(train, Documents):
        task = name.casefold().rpartition("task")[2].replace("lshtc1-large", "1")
        if task in _LSHTC1_FEATURES and len(taxonomy.leaves) == _LSHTC1_CLASSES:
            # The published counts may or may not include the document number.
            features = np.count_nonzero(train.counts.getnnz(axis=0))
            if abs(features / _LSHTC1_FEATURES[task] - 1) < 0.001:
                return f"lshtc1-large-task{task}"
        return None
    levels = np.bincount(taxonomy.depths)[1:].tolist()
    documents = sum(map(len, dataset.splits.values()))
    return "dbpedia" if (levels, documents) == (_DBPEDIA_LEVELS, _DBPEDIA_DOCUMENTS) else None
