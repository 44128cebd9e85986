"""Any vectoriser behind one face, with its work cached and charged."""

import io
import json
import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Annotated, Any, Self

import cloudpickle
import msgspec
import numpy as np
from scipy.sparse import csr_matrix, issparse

from hbench.contract import Documents, Split, Task, Vectors
from hbench.discovery.parts import Part, build_part, part_hash, require_libraries
from hbench.discovery.vectorizers import find_vectorizer
from hbench.labels import label_pairs
from hbench.stored import Foreign, state, storable
from hbench.vectors.cache import Cache, Shard
from hbench.workers import meter
from hbench.workers.machine import processor

_TEXTS_PER_STEP = 128
_TEXTS_PER_SHARD = 2048


@storable("vectorizer")
@dataclass(eq=False)
class Vectorizer:
    """`Vectorizer("bert")`, or with settings `Vectorizer({"name": "bert", "max_length": 128})`.

    In a measured run, one whose `cache` is "frozen" or "fitted" encodes each text once, and later
    runs are charged what that cost.
    """

    part: Part = "tfidf"
    inner: Annotated[Any, Foreign(unless_among="vectorizers")] = None
    """By default, the one that `part` names."""
    key: Annotated[str, msgspec.Meta(pattern="^[0-9a-f]*$")] = state("")
    """The name of its folder in the cache, if it has one."""

    find = staticmethod(find_vectorizer)

    def __post_init__(self) -> None:
        if self.inner is None:
            with meter.off_the_clock("import"):
                self.inner = build_part(find_vectorizer, self.part)

    def fit(self, task: Task) -> Self:
        if not getattr(self.inner, "multilabel", False):
            task = task.once_for_each_label()
        kind, clock = getattr(self.inner, "cache", None), meter.running()
        if not (kind and clock and task.documents.texts is not None):
            self.inner.fit(task)
            return self
        with clock.charging("io"):
            self.key = self._key(task, kind)
            found = Cache(self.key).fitted(type(self.inner), task) if kind == "fitted" else None
        if found:
            self.inner, expense = found
            clock.charge(expense)
            return self
        watched = replace(task, load_validation=(asked := _Watched(task.load_validation)))
        with clock.recording() as spent:
            self.inner.fit(watched)
            if kind == "fitted":
                with clock.charging("io"):
                    self._keep_fit(spent(), asked.called)
        return self

    def _keep_fit(self, expense: meter.Expense, read_validation: bool) -> None:
        """A fit that read the validation split is not kept, since the key does not cover that."""
        if read_validation or not Cache(self.key).add_fitted(self.inner, expense):
            # Each run fits it anew, and reuses vectors only if the fit came out just the same.
            self.key = _digest_of([self.key, self.inner])

    def transform(self, documents: Documents) -> Vectors:
        """A row of 32-bit floats for each document, as a CSR matrix or an array."""
        require_libraries(self.inner)
        clock = meter.running()
        if not (self.key and clock and documents.texts):
            self._warm_up()
            return self._transformed(documents)
        with clock.charging("io"):
            digests, rows, copy_of = np.unique(
                _digests(documents.texts), return_index=True, return_inverse=True
            )
            missing, vectors = np.ones(len(rows), bool), np.empty((0, 0), np.float32)

        def take(shard: Shard) -> float:
            """Returns the share of the shard's expense that was of use."""
            nonlocal vectors
            _, ours, theirs = np.intersect1d(digests, shard.digests, return_indices=True)
            ours, theirs = ours[missing[ours]], theirs[missing[ours]]
            if not len(vectors):
                vectors = np.empty((len(rows), shard.vectors.shape[1]), np.float32)
            vectors[ours], missing[ours] = shard.vectors[theirs], False
            return float(shard.shares[theirs].sum())

        with clock.charging("io"):
            for shard in Cache(self.key).shards(digests):
                clock.charge(shard.expense, take(shard))
        if missing.any():
            self._encode(documents[rows[missing]], clock, take)
        return vectors[copy_of]

    def _encode(
        self, documents: Documents, clock: meter.Meter, take: Callable[[Shard], float]
    ) -> None:
        """Texts of like length go together, which saves padding. Each shard is kept as it ends."""
        lengths = np.array([len(text) + 1 for text in documents.texts or ()])
        order, done = np.argsort(-lengths, kind="stable"), 0
        with clock.recording() as spent:
            self._warm_up()
            for rows in _cut(order, _TEXTS_PER_SHARD):
                group, parts = documents[rows], []
                for step in _cut(np.arange(len(rows)), _TEXTS_PER_STEP):
                    parts.append(self._transformed(group[step]))
                    done += lengths[rows[step]].sum()
                    clock.progress(done, lengths.sum())
                with clock.charging("io"):
                    if issparse(parts[0]):
                        raise TypeError("a vectoriser with a `cache` must return dense arrays")
                    shares = lengths[rows] / lengths[rows].sum()
                    shard = Shard(_digests(group.texts or ()), np.vstack(parts), shares, spent())
                    Cache(self.key).add(shard)
                    take(shard)

    def _warm_up(self) -> None:
        if hasattr(self.inner, "warm_up"):
            with meter.off_the_clock("io"):
                self.inner.warm_up()

    def _transformed(self, documents: Documents) -> Vectors:
        found = self.inner.transform(documents)
        sparse = issparse(found)
        vectors = csr_matrix(found, dtype=np.float32) if sparse else np.asarray(found, np.float32)
        if vectors.ndim != 2 or vectors.shape[0] != len(documents):
            raise ValueError(
                f"the vectoriser returned shape {vectors.shape} for {len(documents)} documents"
            )
        if not np.isfinite(vectors.data if sparse else vectors).all():
            raise ValueError("the vectoriser returned values that are NaN or infinite")
        return vectors

    def _key(self, task: Task, kind: str) -> str:
        """The processor and threads count too, since the cost is kept with the vectors."""
        revision = self.inner.revision() if hasattr(self.inner, "revision") else None
        facts = [self.part, part_hash(type(self.inner)), revision, processor(), task.threads]
        digest = sha256(json.dumps(facts, sort_keys=True).encode())
        if kind != "frozen":
            labels, tree = label_pairs(task.labels), task.taxonomy.as_dict()
            digest.update(pickle.dumps([task.seed, task.depth, labels, json.dumps(tree)]))
            for part in (task.documents, task.descriptions):
                digest.update(_digests(part.texts or ()).tobytes() + _digests(part.vocabulary).data)
        return digest.hexdigest()[:32]


@dataclass
class _Watched:
    load: Callable[[], Split | None]
    called: bool = False

    def __call__(self) -> Split | None:
        self.called = True
        return self.load()


class _ClassesByName(cloudpickle.Pickler):
    """cloudpickle gives a `.py` file's class a random id. The key covers its source anyway."""

    def persistent_id(self, value: Any) -> str | None:
        return f"{value.__module__}.{value.__qualname__}" if isinstance(value, type) else None


def _digest_of(value: Any) -> str:
    _ClassesByName(pickled := io.BytesIO()).dump(value)
    return sha256(pickled.getbuffer()).hexdigest()[:32]


def _digests(texts: Sequence[str]) -> Any:
    encoded = (text.encode(errors="surrogatepass") for text in texts)
    return np.frombuffer(b"".join(sha256(text).digest()[:16] for text in encoded), "S16")


def _cut(rows: np.ndarray, size: int) -> list[np.ndarray]:
    return np.split(rows, range(size, len(rows), size))
