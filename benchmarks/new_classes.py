"""Classes that have only a title and a description, on O*NET's job titles.

The titles are split 80/20 by a hash of the text, and any of a title's codes counts as right.
"""

import argparse
import tempfile
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

import hbench
from hbench.labels import matrix_of_sets
from hbench.text.counts import count_terms, keep_training_terms
from hbench_plugins.blend import Blend
from hbench_plugins.centroid import Centroid
from hbench_plugins.vectorizers.encoders import MiniLm
from side_by_side import Table

NEW_CODES = 100
TARGETS = {"blend": (0.15, 0.22), "blend, minilm": (0.22, 0.29), "centroid": (0, 0)}
"""The least accuracy on the new codes' titles, and from the code book alone."""


@dataclass
class Remembered(MiniLm):
    """Encodes each text once for all the fits, and keeps its vector in `file`."""

    file: str = ""

    def warm_up(self) -> Any:
        """Left to `transform`, which may not need the model."""

    def transform(self, documents: hbench.Documents) -> np.ndarray:
        known = (
            dict(zip(*np.load(self.file).values(), strict=True)) if Path(self.file).exists() else {}
        )
        keys = [sha256(text.encode()).hexdigest() for text in documents.texts or ()]
        if missing := {key: row for row, key in enumerate(keys) if key not in known}:
            encoded = MiniLm(batch_size=128).transform(documents[list(missing.values())])
            known |= zip(missing, encoded, strict=True)
            np.savez(self.file, list(known), list(known.values()))
        return np.array([known[key] for key in keys])


@hbench.hookimpl
def hbench_vectorizers() -> dict[str, type]:
    return {"remembered": Remembered}


def onet(folder: Path) -> hbench.Dataset:
    titles, codes = folder / "Alternate Titles.txt", folder / "Occupation Data.txt"
    table = hbench.Table(titles, text="Alternate Title", taxonomy=codes, code_levels=[2, 4, 6])
    return hbench.load_dataset(table)


def divided(
    rows: hbench.Split, nodes: int, byte: int = 0
) -> tuple[hbench.Split, list[str], csr_matrix]:
    """The rows to train on, and the other texts with their codes, by that `byte` of the hash."""
    assert not isinstance(rows.documents, hbench.Documents)
    scored = np.array([sha256(text.encode()).digest()[byte] < 256 / 5 for text in rows.documents])
    codes: dict[str, list[int]] = {}
    for row in np.flatnonzero(scored).tolist():
        codes.setdefault(rows.documents[row], []).append(rows.labels[row])
    return rows[np.flatnonzero(~scored)], list(codes), matrix_of_sets(codes.values(), nodes)


def task_of(
    train: hbench.Split, taxonomy: hbench.Taxonomy, class_texts: Any, texts: list[str]
) -> tuple[hbench.Task, hbench.Documents]:
    assert not isinstance(train.documents, hbench.Documents)
    *training, questions = count_terms(train.documents, class_texts, texts)
    documents, descriptions, questions = keep_training_terms(training, questions)
    return hbench.Task(documents, train.labels, taxonomy, descriptions), questions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="With O*NET's two text files.")
    parser.add_argument("--embeddings", help="An .npz file in which to keep MiniLM's vectors.")
    parser.add_argument("--no-minilm", action="store_true", help="Leave out the slow row.")
    options = parser.parse_args()

    dataset = onet(options.folder)
    tree, described = dataset.taxonomy, dataset.class_texts
    train, texts, truth = divided(dataset.splits["train"], len(tree))
    new = np.random.default_rng(0).choice(tree.leaves, NEW_CODES, replace=False)
    train = train[np.flatnonzero(~np.isin(train.labels, new))]
    # A title that also has an old code could be got right without the new ones.
    of_new = truth[:, new].getnnz(axis=1) == truth.getnnz(axis=1)
    without_new = ["" if node in new else text for node, text in enumerate(described)]
    titles = (tree.names[node] if node in new else title for node, title in enumerate(tree.titles))
    untitled = replace(tree, titles=tuple(titles))

    def right(method: Any, train: hbench.Split, tree: hbench.Taxonomy, described: Any) -> Any:
        task, questions = task_of(train, tree, described, texts)
        method.fit(task)
        return truth[np.arange(len(texts)), method.predict(questions).nodes[:, 0]].A1 > 0

    table = Table(
        "Method",
        "Titles of the new codes",
        "Other titles",
        "Those, ignoring the new codes",
        "All titles",
        "All, ignoring the new codes",
        "The code book alone",
    )
    with tempfile.TemporaryDirectory() as scratch:
        minilm = {"name": __file__, "file": options.embeddings or f"{scratch}/minilm.npz"}
        methods = {"centroid": Centroid(), "blend": Blend()}
        methods |= {} if options.no_minilm else {"blend, minilm": Blend(minilm)}
        for name, method in methods.items():
            found = right(method, train, tree, described)
            ignoring = right(method, train, untitled, without_new)
            alone = right(method, train[np.arange(0)], tree, described)
            columns = found[of_new], found[~of_new], ignoring[~of_new], found, ignoring, alone
            met = found[of_new].mean() >= TARGETS[name][0] and alone.mean() >= TARGETS[name][1]
            met &= found.mean() >= ignoring.mean()
            table.add(name, *(f"{each.mean():.3f}" for each in columns), met=met)
    table.exit()


if __name__ == "__main__":
    main()
