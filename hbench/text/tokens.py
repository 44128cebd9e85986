"""Cutting text of any script into terms."""

import unicodedata

import regex

_UNSPACED = r"[\w&&[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]]"
_RUNS = regex.compile(rf"({_UNSPACED}+)|([\w--_--{_UNSPACED}]+)", regex.VERSION1)
_ASCII_FOLD = bytes(ord(c.lower() if c.isalnum() else " ") for c in map(chr, range(128)))
_ASCII_FOLD += bytes(range(128, 256))


def tokenize(text: str) -> list[str]:
    """Case-folded runs of letters, marks and digits.

    Scripts written without spaces give each character and each pair of neighbours instead.
    """
    return [term for piece in spaced(text).split() for term in terms_of(piece)]


def spaced(text: str) -> bytes:
    """A quick first cut: ASCII folded, and its punctuation as spaces. Most pieces are terms now."""
    return text.encode(errors="replace").translate(_ASCII_FOLD)


def terms_of(piece: bytes) -> list[str]:
    if piece.isascii():
        return [piece.decode()] if piece else []
    terms: list[str] = []
    for unspaced, word in _RUNS.findall(unicodedata.normalize("NFKC", piece.decode()).casefold()):
        if word:
            terms.append(word)
        else:
            terms += unspaced
            terms += map(str.__add__, unspaced, unspaced[1:])
    return terms
