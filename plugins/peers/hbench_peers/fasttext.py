import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar

import numpy as np

import hbench
from hbench_peers.common import Peer, by_row

PREFIX = "__label__"


class FastText(Peer):
    """fastText with the settings that its tutorial ends on, hierarchical softmax included.

    `loss=softmax` is more accurate and, with thousands of classes, far slower. With more than one
    thread its results vary from run to run. On sets of labels the tutorial has `loss=ova` and
    `lr=0.5`, where one label has `hs` and 1.
    """

    citation = "Joulin et al., Bag of Tricks for Efficient Text Classification, EACL 2017."
    needs: ClassVar = {"texts"}

    def __init__(
        self, loss: str | None = None, epoch: int = 25, lr: float | None = None, dim: int = 50
    ) -> None:
        self.settings = {"loss": loss, "epoch": epoch, "lr": lr, "dim": dim}

    def fit(self, task: hbench.Task) -> None:
        import fasttext

        documents, labels = self.examples(task)
        tags = by_row(labels, [f"{PREFIX}{number} " for number in labels.indices.tolist()])
        lines = ["".join(own) + text for own, text in zip(tags, _lines(documents), strict=True)]
        usual = (
            {"loss": "ova", "lr": 0.5}
            if hbench.are_sets(task.labels)
            else {"loss": "hs", "lr": 1.0}
        )
        given = {name: value for name, value in self.settings.items() if value is not None}
        # It reads the file in order, and files are often sorted by label.
        order = np.random.default_rng(task.seed).permutation(len(lines))
        with TemporaryDirectory() as folder:
            path = Path(folder) / "train.txt"
            path.write_text("".join(f"{lines[n]}\n" for n in order), "utf-8")
            self.model = fasttext.train_supervised(
                str(path),
                wordNgrams=2,
                bucket=200_000,
                thread=task.threads,
                seed=task.seed,
                verbose=0,
                **usual | given,
            )

    def predict(self, documents: hbench.Documents) -> hbench.Ranking:
        rows = zip(*self.model.predict(_lines(documents), k=self.depth), strict=True)
        return self.ranking(
            [
                zip((int(n.removeprefix(PREFIX)) for n in names), scores, strict=True)
                for names, scores in rows
            ]
        )

    def save_model(self, path: str) -> None:
        self.model.save_model(path)

    def load_model(self, path: str) -> Any:
        import fasttext

        return fasttext.load_model(path)


def _lines(documents: hbench.Documents) -> list[str]:
    return [" ".join(re.findall(r"[^\W_]+", text.lower())) for text in documents.texts or ()]
