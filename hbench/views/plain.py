"""Keeping users' text inert in a terminal, a spreadsheet or a document."""

import json
import re
from typing import Any

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_NUMBER = re.compile(r"[+-]?[\d.,]+(?:[eE][+-]?\d+)?|-")
_LATEX = {
    **{symbol: f"\\{symbol}" for symbol in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "≈": r"$\approx$",
    "±": r"$\pm$",
    "†": r"\dag{}",
}


def printable(text: str) -> str:
    """One line, with control characters spelt out."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def for_spreadsheet(text: str) -> str:
    return defused(printable(text))


def defused(text: str) -> str:
    """With a leading quote if a spreadsheet would take it for a formula. A number is not one."""
    formula = text.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(text)
    return f"'{text}" if formula else text


def for_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", printable(text))


def for_latex(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in printable(text))


def method_label(method: str, params: dict[str, Any]) -> str:
    """`svm C=2.0`, as the parameters would be typed."""
    settings = (
        f"{name}={value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for name, value in params.items()
    )
    return " ".join([method, *settings])


def data_label(dataset: str, classes: int | None) -> str:
    return f"{dataset} with {classes:,} classes" if classes else dataset
