"""The preprocessing parameters that every method takes."""

from dataclasses import dataclass
from typing import Literal

from hbench.stored import storable


@storable("text-options")
@dataclass(frozen=True)
class TextOptions:
    """docs/preprocessing.md describes them."""

    clean: bool = False
    stop_words: bool = False
    lemmatize: bool = False
    stem: bool = False
    language: str = "en"
    ngrams: int = 1
    char_ngrams: int = 0
    min_df: int = 1
    max_features: int | None = None
    select: Literal["df", "chi2"] = "df"


NEED_TEXTS = ("clean", "stop_words", "lemmatize", "stem", "ngrams", "char_ngrams")
