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
    return [term for piece in pieces(text) for term in terms_of(piece)]


def pieces(text: str) -> list[bytes]:
    """A quick first cut, at ASCII's spaces and punctuation. Most pieces are already terms."""
    return text.encode(errors="replace").translate(_ASCII_FOLD).split()


def terms_of(piece: bytes) -> list[str]:
    if piece.isascii():
        return [piece.decode()]
    terms: list[str] = []
    for unspaced, word in _RUNS.findall(unicodedata.normalize("NFKC", piece.decode()).casefold()):
        if word:
            terms.append(word)
        else:
            terms += unspaced
            terms += map(str.__add__, unspaced, unspaced[1:])
    return terms
