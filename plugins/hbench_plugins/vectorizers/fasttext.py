"""FastText word vectors, averaged over a document."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from scipy.sparse import csr_matrix

import hbench
from hbench import kernels
from hbench_plugins.neural import NEURAL_EXTRA

_LONGEST_WORD = 100
_WORDS_TO_READ = 10_000_000


@hbench.storable("fasttext")
@dataclass
class FastText:
    """The mean of a text's FastText word vectors, each of unit length.

    `vectors` names a file of them: FastText's `.bin`, or text such as `.vec`. Without one, a
    skip-gram model is trained on the task's texts, on one thread so that a seed repeats. `epochs`
    is by default enough to read ten million words, from 5 to 50.
    """

    vectors: str | None = None
    size: int = 100
    window: int = 5
    epochs: int | None = None
    min_count: int = 2
    buckets: int = 100_000

    shortest_gram: int = hbench.state(3)
    longest_gram: int = hbench.state(6)
    # Where they were trained on the task.
    words: Sequence[str] = hbench.state(())
    of_words: hbench.Dense | None = hbench.state(None)
    of_grams: hbench.Dense | None = hbench.state(None)

    multilabel = True
    needs: ClassVar = {"texts"}
    requires: ClassVar = {"gensim": NEURAL_EXTRA}
    citation = "Bojanowski et al., Enriching Word Vectors with Subword Information, TACL 2017."

    def __post_init__(self) -> None:
        if self.vectors is not None:
            file = Path(self.vectors).expanduser()
            if not file.is_file():
                raise hbench.UsageError(f"There is no file of word vectors {self.vectors}.")
            self.vectors = str(file.resolve())

    @property
    def cache(self) -> str:
        return "frozen" if self.vectors else "fitted"

    def revision(self) -> str | None:
        stat = self.vectors and Path(self.vectors).stat()
        return f"{self.vectors} {stat.st_size} {stat.st_mtime_ns}" if stat else None

    def fit(self, task: hbench.Task) -> None:
        if self.vectors:
            return
        from gensim.models import FastText as Model

        sentences = list(map(hbench.tokenize, task.documents.texts or ()))
        grams = {"min_n": self.shortest_gram, "max_n": self.longest_gram, "bucket": self.buckets}
        shape = {"vector_size": self.size, "window": self.window, "min_count": self.min_count}
        model = Model(sg=1, workers=1, seed=task.seed, **shape, **grams)
        model.build_vocab(sentences)
        if len(model.wv):
            enough = int(np.clip(_WORDS_TO_READ // model.corpus_total_words, 5, 50))
            model.train(sentences, total_examples=len(sentences), epochs=self.epochs or enough)
        self.words, self.of_words = model.wv.index_to_key, model.wv.vectors
        self.of_grams = model.wv.vectors_ngrams

    def check_state(self, nodes: int) -> None:
        shapes = np.shape(self.of_words), np.shape(self.of_grams)  # type: ignore[arg-type]
        fitting = (len(self.words), self.size), (self.buckets, self.size)
        if not (self.vectors or shapes == fitting):
            raise ValueError("each word and each bucket needs a vector")
        if not 0 < self.shortest_gram <= self.longest_gram <= _LONGEST_WORD:
            raise ValueError(f"n-grams have from 1 to {_LONGEST_WORD} characters")

    def warm_up(self) -> Any:
        """gensim's table of the vectors."""
        if self.vectors:
            return _read(self.vectors)
        from gensim.models.fasttext import FastTextKeyedVectors

        table = FastTextKeyedVectors(self.size, self.shortest_gram, self.longest_gram, self.buckets)
        table.index_to_key, table.vectors = self.words, self.of_words
        table.key_to_index = dict(zip(self.words, range(len(self.words)), strict=True))
        table.vectors_ngrams = self.of_grams
        return table

    def transform(self, documents: hbench.Documents) -> np.ndarray:
        table, columns = self.warm_up(), dict[str, int]()
        rows = [
            [columns.setdefault(word, len(columns)) for word in words if word in table]
            for words in map(hbench.tokenize, documents.texts or ())
        ]
        sizes = np.array(list(map(len, rows)))
        entries = np.repeat(1 / np.maximum(sizes, 1), sizes), np.concatenate(rows)
        means = csr_matrix((*entries, np.append(0, sizes.cumsum())), (len(rows), len(columns)))
        words = np.array([table[word] for word in columns]).reshape(-1, table.vector_size)
        return np.asarray(means @ kernels.unit_rows(words))


@lru_cache(maxsize=1)
def _read(file: str) -> Any:
    from gensim.models import KeyedVectors, fasttext

    try:
        if ".bin" in Path(file).suffixes:
            return fasttext.load_facebook_vectors(file)
        return KeyedVectors.load_word2vec_format(file, encoding="utf-8-sig")
    except (ValueError, EOFError, AssertionError, NotImplementedError) as error:
        raise hbench.UsageError(
            f"{Path(file).name} is not FastText's .bin, nor UTF-8 text with a line of the count "
            f"and the size, then a word and its numbers on each line ({error})."
        ) from None


@hbench.hookimpl
def hbench_vectorizers() -> dict[str, type]:
    return {"fasttext": FastText}
