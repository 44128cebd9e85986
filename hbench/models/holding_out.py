"""The documents that a cut is learned on. A worker has no others than its task's."""

from dataclasses import replace

import numpy as np
from scipy.sparse import diags

from hbench.contract import Documents, Split, Task, no_validation
from hbench.text.counts import document_frequency

_MOST_DOCUMENTS, _SHARE = 5000, 0.2


def held_out(task: Task) -> tuple[Task, Split]:
    """What to fit on, and what to learn the cut on: the validation split, or else a part."""
    rng = np.random.default_rng(task.seed)
    if validation := task.validation:
        return task, validation[np.sort(rng.permutation(len(validation))[:_MOST_DOCUMENTS])]

    # Copies have one projection, and so fall on one side.
    counts = task.documents.counts
    _, copy_of = np.unique(counts @ rng.random(counts.shape[1], np.float32), return_inverse=True)
    distinct = copy_of.max(initial=0) + 1
    held = rng.permutation(distinct)[copy_of] < min(_MOST_DOCUMENTS, int(_SHARE * distinct))
    kept, part = task.documents[~held], task.documents[held]
    # A new document's terms are dropped unless training had them, and so must these be.
    seen = document_frequency(kept.counts) + document_frequency(task.descriptions.counts) > 0
    known = (part.counts @ diags(seen.astype(np.float32), format="csr")).sorted_indices()
    rest = replace(task, documents=kept, labels=task.labels[~held], load_validation=no_validation)
    return rest, Split(Documents(known, part.vocabulary, part.texts), task.labels[held])
