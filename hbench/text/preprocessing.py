"""Making a method's documents over, as its `TextOptions` ask."""

import html
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np
from scipy.sparse import csr_matrix, hstack, identity

from hbench.contract import Documents, Split, Task
from hbench.labels import Labels, label_pairs
from hbench.stored import state, storable
from hbench.text.counts import Vocabulary, count_items, document_frequency, keep_training_terms
from hbench.text.options import NEED_TEXTS, TextOptions
from hbench.text.tokens import tokenize

_NOISE = re.compile(
    r"</?[A-Za-z][^<>]*>|(?:https?://|www\.)\S+|(?<![\w.+-])[\w.+-]+@[\w.-]+|\b\d+\b"
)


@storable("preprocessor")
@dataclass(eq=False)
class Preprocessor:
    options: TextOptions

    terms: Sequence[str] = state()
    stop_words: Sequence[str] | None = state(None)
    """Kept, since the library's list changes. None stands for that list as it now is."""
    shortest_character_gram: int = state(3)

    def __post_init__(self) -> None:
        options = self.options
        most = 1 if options.max_features is None else options.max_features
        if min(options.ngrams, options.min_df, most, options.char_ngrams + 1) < 1:
            raise ValueError("ngrams, min_df and max_features start at 1, and char_ngrams at 0")

    def check_state(self, nodes: int) -> None:
        if self.shortest_character_gram < 1:
            raise ValueError("an n-gram has at least one character")

    def fit(self, task: Task) -> Task:
        """The task with its documents made over. Only they decide the vocabulary."""
        self.stop_words = _stop_words(self.options)
        documents, descriptions = self._counted(task.documents, task.descriptions)
        documents, descriptions = keep_training_terms([documents, descriptions])
        kept = self._selected(documents.counts, task.labels)
        self.terms = [documents.vocabulary[column] for column in kept.tolist()]
        documents, descriptions = (
            Documents(part.counts[:, kept], self.terms, part.texts)
            for part in (documents, descriptions)
        )
        validation = partial(self._validation, task.load_validation)
        return replace(
            task, documents=documents, descriptions=descriptions, load_validation=validation
        )

    def _validation(self, load: Callable[[], Split | None]) -> Split | None:
        if (split := load()) is None:
            return None
        assert isinstance(split.documents, Documents)
        return Split(self.transform(split.documents), split.labels)

    def transform(self, documents: Documents) -> Documents:
        return self._vocabulary.recount(*self._counted(documents))

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.terms)

    def _counted(self, *parts: Documents) -> list[Documents]:
        options, plain = self.options, TextOptions()
        if all(getattr(options, name) == getattr(plain, name) for name in NEED_TEXTS):
            return list(parts)
        stop_words = _stop_words(options) if self.stop_words is None else self.stop_words
        words = _word_cutter(options, set(stop_words))
        texts = [[" ".join(words(text)) for text in part.texts or ()] for part in parts]
        matrices, terms = count_items(texts, lambda text: _word_grams(text.split(), options.ngrams))
        [in_term], grams = count_items(
            [terms],
            lambda term: _character_grams(term, self.shortest_character_gram, options.char_ngrams),
        )
        features = hstack([identity(len(terms), np.float32), in_term], format="csr")
        rewritten = options.clean or options.stop_words or options.lemmatize or options.stem
        vocabulary = terms + grams
        return [
            Documents(matrix @ features, vocabulary, new if rewritten else part.texts)
            for matrix, new, part in zip(matrices, texts, parts, strict=True)
        ]

    def _selected(self, counts: csr_matrix, labels: Labels) -> np.ndarray:
        frequency = document_frequency(counts)
        worth = chi_squared(counts, labels) if self.options.select == "chi2" else frequency
        # Terms that only a description has are kept unless a minimum was asked for.
        [allowed] = np.nonzero(np.maximum(frequency, 1) >= self.options.min_df)
        best = allowed[np.argsort(-worth[allowed], kind="stable")]
        return np.sort(best[: self.options.max_features])


def chi_squared(counts: csr_matrix, labels: Labels) -> np.ndarray:
    """As scikit-learn's chi2, whose dense table of classes by terms would not fit in memory.

    A document counts once for each of its labels.
    """
    documents, nodes = label_pairs(labels)
    shape = nodes.max() + 1, counts.shape[0]
    members = csr_matrix((np.ones(len(nodes)), (nodes, documents)), shape)
    observed = members @ counts
    totals = np.asarray(observed.sum(axis=0)).ravel()
    shares = np.maximum(np.bincount(nodes), 1) / len(nodes)
    return np.asarray(observed.power(2).T @ (1 / shares) / np.maximum(totals, 1e-12) - totals)


def _stop_words(options: TextOptions) -> list[str]:
    if not options.stop_words:
        return []
    import stopwordsiso

    if not (words := stopwordsiso.stopwords(options.language)):
        raise ValueError(
            f"there are no stop words for {options.language!r}; use a code such as en or ru"
        )
    return sorted({word.casefold() for word in words})


def _word_cutter(options: TextOptions, stop_words: set[str]) -> Callable[[str], list[str]]:
    """Each library is imported only if it is asked for."""
    language, steps = options.language, []
    if options.lemmatize:
        import simplemma

        steps.append(lambda word: simplemma.lemmatize(word, language).casefold())
    if options.stem:
        import Stemmer

        steps.append(Stemmer.Stemmer(language).stemWord)

    @cache
    def reduced(word: str) -> str:
        for step in steps:
            word = step(word)
        return word

    def words(text: str) -> list[str]:
        found = tokenize(_NOISE.sub(" ", html.unescape(text)) if options.clean else text)
        return [reduced(word) for word in found if word not in stop_words]

    return words


def _word_grams(words: list[str], longest: int) -> list[str]:
    sizes = range(2, min(longest, len(words)) + 1)
    return words + [" ".join(words[at : at + n]) for n in sizes for at in range(len(words) - n + 1)]


def _character_grams(term: str, shortest: int, longest: int) -> list[str]:
    """Within a word, with its edges marked. The leading # keeps them apart from words."""
    if " " in term or not longest:
        return []
    word = f"<{term}>"
    sizes = range(min(shortest, longest), min(longest, len(word)) + 1)
    return [f"#{word[at : at + n]}" for n in sizes for at in range(len(word) - n + 1)]
