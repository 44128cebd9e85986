from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

import hbench
from hbench_peers.common import Peer, pairs_by_row


class Omikuji(Peer):
    """Omikuji at its defaults: a Parabel forest of three label trees.

    Its binding trains from a text file and predicts one document at a time, and both are timed.
    It takes no seed.
    """

    citation = "Prabhu et al., Parabel, WWW 2018; Omikuji by Tom Dong."

    def fit(self, task: hbench.Task) -> None:
        import omikuji
        from sklearn.datasets import dump_svmlight_file

        vectors, labels = self.prepare(task)
        with TemporaryDirectory() as folder:
            path = Path(folder) / "train.txt"
            with path.open("wb") as file:
                file.write(f"{vectors.shape[0]} {vectors.shape[1]} {len(self.classes)}\n".encode())
                # Omikuji refuses the space that ends the line of a document with no terms.
                lines = SimpleNamespace(write=lambda line: file.write(line.rstrip() + b"\n"))
                dump_svmlight_file(vectors, labels, lines, multilabel=True)
            self.model = omikuji.Model.train_on_data(str(path), n_threads=self.threads)

    def predict(self, documents: hbench.Documents) -> hbench.Ranking:
        rows = pairs_by_row(self.weighting.transform(documents.counts))
        return self.ranking([self.model.predict(row, top_k=self.depth) for row in rows])

    def load_model(self, path: str) -> Any:
        import omikuji

        model = omikuji.Model.load(path)
        model.densify_weights(0.05)  # As its README does, to predict faster.
        return model
