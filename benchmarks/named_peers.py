"""A plugin with each peer as `NAME-named`: given the class names to train on, as `blend` is.

Other bundled methods do not read the names, so neither do the peers by default. A file's
methods all run together, so NAMED_PEERS can list the ones to offer.
"""

import os
from dataclasses import replace
from typing import Any

import numpy as np

import hbench
import hbench_peers
from hbench_plugins.class_names import names_of


def named(peer: Any) -> type:
    class Named(peer):
        def fit(self, task: hbench.Task) -> None:
            classes = np.unique(hbench.with_descriptions(task).labels)
            documents = task.documents.joined(names_of(task)[classes])
            super().fit(replace(task, documents=documents, labels=np.append(task.labels, classes)))

    return Named


@hbench.hookimpl
def hbench_classifiers() -> dict[str, type]:
    peers = hbench_peers.hbench_classifiers()
    wanted = os.environ.get("NAMED_PEERS", "").split() or peers
    return {f"{name}-named": named(peers[name]) for name in wanted}
