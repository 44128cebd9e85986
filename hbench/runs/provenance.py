"""What a run must not record of its surroundings."""

import getpass
import os
import platform
import re
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from hbench.discovery.credentials import masked, without_secrets

_NAME = r"""[^\s"'/\\:,;()\[\]<>]+"""
_FOLDERS = re.compile(rf"""(?<![\w/.\\])(?:[A-Za-z]:)?[/\\]+(?:{_NAME}[/\\]+)+""")
_TRACEBACK_FOLDERS = re.compile(r'(?<=File ")[^"\n]*[/\\]')
# These name nobody, and are also ordinary words of a log.
_GENERIC_NAMES = {"root", "user", "admin", "runner", "localhost", "node", "test"}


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


def anonymous_params(params: dict[str, Any]) -> dict[str, Any]:
    """Without secrets or folders. Each leaves a hash, so that two settings stay two rows."""
    return _without_folders(masked(params))


def _without_folders(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_folders(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_folders(item) for item in value]
    if isinstance(value, str) and Path(value).is_absolute() and Path(value).name:
        return f".../{Path(value).name}#{sha256(os.fsencode(value)).hexdigest()[:6]}"
    return value
