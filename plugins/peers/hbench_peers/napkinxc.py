import shutil
from tempfile import mkdtemp
from typing import Any

import hbench
from hbench_peers.common import Peer


class NapkinXc(Peer):
    """napkinXC at its defaults: a probabilistic label tree. It writes its model as it trains."""

    citation = "Jasinska-Kobus et al., Probabilistic Label Trees, 2020; napkinXC by Marek Wydmuch."

    def fit(self, task: hbench.Task) -> None:
        from napkinxc.models import PLT

        vectors, numbers = self.prepare(task)
        self.model = mkdtemp()
        labels = [[number] for number in numbers.tolist()]
        PLT(self.model, seed=task.seed, threads=self.threads).fit(vectors, labels)

    def predict(self, documents: hbench.Documents) -> hbench.Ranking:
        vectors = self.weighting.transform(documents.counts)
        return self.ranking(self.model.predict_proba(vectors, top_k=hbench.RANKED))

    def save_model(self, path: str) -> None:
        shutil.move(self.model, path)

    def load_model(self, path: str) -> Any:
        from napkinxc.models import PLT

        model = PLT(path, threads=self.threads)
        model.load()
        return model
