"""What a run must not record of its surroundings."""

import getpass
import os
import platform
import re
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

_NAME = r"""[^\s"'/\\:,;()\[\]<>]+"""
_FOLDERS = re.compile(rf"""(?<![\w/.\\])(?:[A-Za-z]:)?[/\\]+(?:{_NAME}[/\\]+)+""")
_TRACEBACK_FOLDERS = re.compile(r'(?<=File ")[^"\n]*[/\\]')
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]+@")
_SECRET_NAME = re.compile(r"(^|_)(password|passwd|secret|api_?key)$|(hf|auth|access|api)_token$")
# These name nobody, and are also ordinary words of a log.
_GENERIC_NAMES = {"root", "user", "admin", "runner", "localhost", "node", "test"}


def without_secrets(text: str, params: dict[str, Any] | None = None) -> str:
    """Without credentials, or the values of secret parameters."""
    for name, value in (params or {}).items():
        if _is_secret(name, value):
            text = text.replace(value, "***")
    return _CREDENTIALS.sub("***@", text)


def anonymous(text: str, params: dict[str, Any] | None = None) -> str:
    """Without secrets, folders, or the names of this host and user."""
    text = without_secrets(text, params)
    if len(home := str(Path("~").expanduser())) > 1:
        text = re.sub(rf"(?<![\w/]){re.escape(home)}\b", "/home/~", text)
    text = _FOLDERS.sub(".../", _TRACEBACK_FOLDERS.sub(".../", text))
    names = {platform.node()}
    with suppress(OSError, KeyError):
        names.add(getpass.getuser())
    for name in names - _GENERIC_NAMES - {""}:
        text = re.sub(rf"\b{re.escape(name)}\b", "***", text)
    return text.encode(errors="backslashreplace").decode().replace("\0", "")


def anonymous_params(value: Any, name: str = "") -> Any:
    """As `anonymous`, for a JSON value. A path keeps a hash, so that two stay two rows."""
    if isinstance(value, dict):
        return {key: anonymous_params(item, key) for key, item in value.items()}
    if isinstance(value, list):
        return [anonymous_params(item, name) for item in value]
    if not isinstance(value, str):
        return value
    if _is_secret(name, value):
        return "***"
    if Path(value).is_absolute() and Path(value).name:
        return f".../{Path(value).name}#{sha256(os.fsencode(value)).hexdigest()[:6]}"
    return _CREDENTIALS.sub("***@", value)


def _is_secret(name: str, value: Any) -> bool:
    return bool(value and isinstance(value, str) and _SECRET_NAME.search(name.lower()))
