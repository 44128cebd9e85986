"""Pretrained encoders, through sentence-transformers. None is fine-tuned."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

import hbench
from hbench_plugins.neural import NEURAL_EXTRA


@hbench.storable("sentence-transformers")
@dataclass
class Encoder:
    """Any sentence-transformers model, by its name on Hugging Face or its folder.

    Texts are cut at `max_length` tokens, or else the model's own limit. It uses a GPU if there is
    one, unless `device` says otherwise. Code that comes with a model runs only with
    `trust_remote_code`. `prompt` goes before each text, as E5's "query: " must.
    """

    model: str
    batch_size: int = 16
    max_length: int | None = None
    device: str | None = None
    trust_remote_code: bool = False
    prompt: str | None = None

    commit: str | None = hbench.state(None)

    cache = "frozen"
    multilabel = True
    needs: ClassVar = {"texts"}
    requires: ClassVar = {"sentence_transformers": NEURAL_EXTRA}

    def __post_init__(self) -> None:
        if (folder := Path(self.model).expanduser()).is_dir():
            self.model = str(folder.resolve())
        elif "/" not in self.model:
            from sentence_transformers.util import ORIGINAL_TRANSFORMER_MODELS

            if self.model.lower() not in ORIGINAL_TRANSFORMER_MODELS:
                self.model = f"sentence-transformers/{self.model}"

    @property
    def runs_code(self) -> bool:
        return self.trust_remote_code

    def revision(self) -> str:
        """Also pins the weights, so that a saved model keeps the ones that it was trained on."""
        if Path(self.model).is_dir():
            files = sorted(Path(self.model).rglob("*"))
            return str([(str(f), f.stat().st_size, f.stat().st_mtime_ns) for f in files])
        self.commit = _commit(self.model)
        return self.commit

    def warm_up(self) -> Any:
        if self.commit is None and not Path(self.model).is_dir():
            self.commit = _commit(self.model)
        settings = self.max_length, self.device, self.trust_remote_code
        return _loaded(self.model, self.commit, *settings)

    def fit(self, task: hbench.Task) -> None:
        pass

    def transform(self, documents: hbench.Documents) -> np.ndarray:
        texts = list(documents.texts or ())
        encoder = self.warm_up()
        return np.asarray(encoder.encode(texts, prompt=self.prompt, batch_size=self.batch_size))


@hbench.storable("bert")
@dataclass
class Bert(Encoder):
    """BERT base, uncased: the mean of its last layer over the tokens, 768 wide."""

    model: str = "google-bert/bert-base-uncased"
    citation = "Devlin et al., BERT, NAACL 2019."


@hbench.storable("use")
@dataclass
class Use(Encoder):
    """A distillation of the multilingual Universal Sentence Encoder, not Google's own; 512 wide."""

    model: str = "sentence-transformers/distiluse-base-multilingual-cased-v2"
    citation = "Reimers and Gurevych, Making Monolingual Sentence Embeddings Multilingual, 2020."


@hbench.storable("minilm")
@dataclass
class MiniLm(Encoder):
    """all-MiniLM-L6-v2, a small and quick sentence encoder for English, 384 wide."""

    model: str = "sentence-transformers/all-MiniLM-L6-v2"
    citation = "Reimers and Gurevych, Sentence-BERT, EMNLP 2019."


def _commit(model: str) -> str:
    """That of the copy on this machine, if there is one, so that no network is needed."""
    from huggingface_hub import errors, hf_hub_download

    absent = errors.EntryNotFoundError, errors.RepositoryNotFoundError, errors.HFValidationError
    for local in (True, False):
        for file in ("config.json", "modules.json"):
            with suppress(*absent):
                return Path(hf_hub_download(model, file, local_files_only=local)).parent.name
    raise hbench.UsageError(
        f"{model} is not a folder, and could not be fetched from Hugging Face. Check its "
        "spelling and the network. A private or gated model also needs HF_TOKEN."
    )


@lru_cache(maxsize=1)
def _loaded(
    model: str, commit: str | None, max_length: int | None, device: str | None, trust: bool
) -> Any:
    from sentence_transformers import SentenceTransformer

    encoder = SentenceTransformer(model, device=device, revision=commit, trust_remote_code=trust)
    if max_length:
        encoder.max_seq_length = min(max_length, encoder.max_seq_length or max_length)
    return encoder


@hbench.hookimpl
def hbench_vectorizers() -> dict[str, type]:
    return {"bert": Bert, "use": Use, "minilm": MiniLm, "sentence-transformers": Encoder}
