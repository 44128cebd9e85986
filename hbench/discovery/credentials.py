"""Telling which parameters are secrets, and masking them."""

import hmac
import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from hbench.folders import home_folder

MASK = "***"
_MASKED = re.compile(r"\*\*\*(#[0-9a-f]+)?")
_SECRET_NAME = re.compile(
    r"(password|passwd|passphrase|secret|credentials?|authorization|api_?keys?"
    r"|(^|_)(pwd|auth|bearer|cookie))$"
)
_KEY_NAME = re.compile(r"(token|(^|_|access|openai|private|secret)key)$")
# A tokeniser's tokens and a table's keys.
_ORDINARY_NAME = re.compile(
    r"(^|_)((bos|by|cls|end|eos|first|last|mask|max|min|n|oov|pad|padding|per|sep|special|start"
    r"|stop|unk|unknown)_?token"
    r"|(cache|column|feature|group|id|index|input|join|label|output|primary|sort|target|text)_key)$"
)
_SIGNATURE_NAME = re.compile(r"(^|_)(sig|signature)$")
_ISSUED_KEY = re.compile(r"\b(sk-|hf_|gh[pousr]_|github_pat_|AIza)(?=[\w-]*[A-Z\d])[\w-]{30,}")
_URL_USER = re.compile(r"(?<=://)[^/\s]+@")
_QUERY_FIELD = re.compile(r"""(?<=[?&])([\w.-]+)=([^&#\s"'<>]+)""")
_CONNECTION_FIELD = re.compile(r"(?:^|(?<=[;\s]))([\w.-]+)=([^;\s]+)")
_SHORTEST_KEY = 6


def masked(value: Any, name: str = "") -> Any:
    """A parameter's JSON value. A secret leaves a tag, so that two settings stay two rows."""
    if _is_secret(name, value):
        return _tagged(value)
    if isinstance(value, dict):
        return {key: masked(item, key) for key, item in value.items()}
    if isinstance(value, list):
        return [masked(item) for item in value]
    if not isinstance(value, str):
        return value

    def field(match: re.Match[str]) -> str:
        return f"{match[1]}={_tagged(match[2])}" if _is_secret_field(*match.groups()) else match[0]

    value = _CONNECTION_FIELD.sub(field, _QUERY_FIELD.sub(field, value))
    value = _ISSUED_KEY.sub(lambda match: _tagged(match[0]), value)
    return _URL_USER.sub(f"{MASK}@", value)


def without_secrets(text: str, params: Mapping[str, Any] | None = None) -> str:
    """A log or a message, without the secrets of `params`, in URLs, or of a well-known form."""
    secrets = {*_secrets(dict(params or {})), *_secret_fields(_QUERY_FIELD, text)}
    forms = (repr(s)[1:-1] for s in secrets), (json.dumps(s)[1:-1] for s in secrets)
    spellings = secrets.union(*forms, map(unquote, secrets))
    for encode in (quote, quote_plus):
        spellings |= {encode(secret.encode(errors="replace")) for secret in secrets}
    for spelling in sorted(spellings, key=len, reverse=True):
        edge = "" if len(spelling) >= _SHORTEST_KEY else r"\b"  # Or "1" would mask every digit 1.
        before, after = (edge * end.isalnum() for end in (spelling[0], spelling[-1]))
        text = re.sub(before + re.escape(spelling) + after, MASK, text)
    return _URL_USER.sub(f"{MASK}@", _ISSUED_KEY.sub(MASK, text))


def _is_secret(name: str, value: Any) -> bool:
    if value is None or isinstance(value, bool) or value in ("", [], {}):
        return False
    words = _words(name)
    if _SECRET_NAME.search(words):
        return True
    count = isinstance(value, int | float) and len(str(value)) < _SHORTEST_KEY
    return bool(_KEY_NAME.search(words)) and not _ORDINARY_NAME.search(words) and not count


def _words(name: str) -> str:
    """`llm.apiKey2` as `llm_api_key`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|\W+", "_", str(name)).lower().rstrip("_0123456789")


def _secrets(value: Any, name: str = "", known: bool = False) -> Iterator[str]:
    """Each in a JSON value, as text. All are `known` to be secrets below a secret's name."""
    known = known or _is_secret(name, value)
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _secrets(item, key, known)
    elif isinstance(value, list):
        for item in value:
            yield from _secrets(item, known=known)
    elif known and (text := str(value).strip()) and not _MASKED.fullmatch(text):
        yield from (text, text.removeprefix("Bearer "))
    elif isinstance(value, str):
        yield from _secret_fields(_QUERY_FIELD, value)
        yield from _secret_fields(_CONNECTION_FIELD, value)
        passwords = (user[:-1].partition(":")[2] for user in _URL_USER.findall(value))
        yield from filter(None, passwords)


def _secret_fields(field: re.Pattern[str], text: str) -> list[str]:
    return [value for name, value in field.findall(text) if _is_secret_field(name, value)]


def _is_secret_field(name: str, value: str) -> bool:
    """In a URL's query or a connection string."""
    secret = _is_secret(name, value) or bool(_SIGNATURE_NAME.search(_words(name)))
    return secret and not re.fullmatch(rf"{_MASKED.pattern}([#&/].*)?", value)


def _tagged(secret: Any) -> str:
    if isinstance(secret, str) and _MASKED.fullmatch(secret):
        return secret
    message = json.dumps(secret, sort_keys=True).encode()
    return f"{MASK}#{hmac.digest(_tag_key(home_folder()), message, 'sha256').hex()[:6]}"


@cache
def _tag_key(home: Path) -> bytes:
    """The user's own, since a plain hash of a password would let others test guesses."""
    file, key = home / "masking-key", os.urandom(32)
    if not os.path.lexists(file):
        with suppress(OSError):
            home.mkdir(parents=True, exist_ok=True)
            with NamedTemporaryFile(dir=home, buffering=0) as draft:
                draft.write(key)
                os.link(draft.name, file)  # Of two commands at once, only one succeeds.
    with suppress(OSError):
        return file.read_bytes()
    return key
