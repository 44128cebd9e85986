import shutil
from tempfile import mkdtemp
from typing import Any

import hbench
from hbench_peers.common import Peer, by_row


class NapkinXc(Peer):
    """napkinXC at its defaults: a probabilistic label tree. It writes its model as it trains."""

    citation = "Jasinska-Kobus et al., Probabilistic Label Trees, 2020; napkinXC by Marek Wydmuch."

    def fit(self, task: hbench.Task) -> None:
        from napkinxc.models import PLT

        vectors, labels = self.prepare(task)
        self.model = PLT(mkdtemp(), seed=task.seed, threads=self.threads)
        self.model.fit(vectors, list(by_row(labels, labels.indices.tolist())))

    def predict(self, documents: hbench.Documents) -> hbench.Ranking:
        vectors = self.weighting.transform(documents.counts)
        return self.ranking(self.model.predict_proba(vectors, top_k=self.depth))

    def save_model(self, path: str) -> None:
        shutil.move(self.model.get_params()["output"], path)

    def load_model(self, path: str) -> Any:
        from napkinxc.models import PLT

        model = PLT(path, threads=self.threads)
        model.load()
        return model
