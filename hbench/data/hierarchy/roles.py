"""Which of a code book's columns hold the id, the parent, the title and the description."""

import re
from collections.abc import Mapping, Sequence

from hbench.data.tables.columns import chosen_columns, path_columns

Roles = dict[str, list[int]]
"""The candidates for each role. `path` has the column of paths, or those of the levels."""

_WORDS = {
    "parent": {"parent", "parents", "parentid", "parentcode", "broader"},
    "description": {"description", "definition", "desc"},
    "title": {"title", "name", "label", "preflabel"},
    "id": {"id", "code", "child", "uri", "gid", "notation"},
}
_PLAIN_NAMES = (["category"], ["class"])
_JOINED_CODE = re.compile(r".+code")  # Such as `hscode`.
_WORD = re.compile(r"[A-Z]?[a-z]+|[^\W\d_a-z]+(?![a-z])|\d+")


def find_roles(header: Sequence[str], chosen: Mapping[str, str]) -> Roles:
    """By the first or last word of each name, as in `name_en` and `2022 NAICS US Title`."""
    roles = {role: chosen_columns(header, [name]) for role, name in chosen.items()}
    taken = {column for columns in roles.values() for column in columns}
    levels = [column for column in path_columns(header) if column not in taken]
    words = {
        column: [word.casefold() for word in _WORD.findall(name)]
        for column, name in enumerate(header)
        if column not in taken and column not in levels and ">" not in name
    }
    found: Roles = {role: [] for role in _WORDS}
    for column, each in words.items():
        if role := _role(each):
            found[role].append(column)
    # `Title` beside `Short Title`, and `parent_id` beside `parent_name`. Two ids need asking.
    for role in ("title", "description"):
        found[role] = [column for column in found[role] if len(words[column]) == 1] or found[role]
    found["parent"] = [c for c in found["parent"] if words[c][-1] in _WORDS["id"]] or found[
        "parent"
    ]
    roles = found | roles
    roles["path"] = [] if roles["parent"] else levels
    if roles["path"]:
        return roles
    # Without the usual column for an id or a title, the next best takes its place.
    if not roles["title"] and "title" not in chosen:
        roles["title"] = [column for column, each in words.items() if each in _PLAIN_NAMES]
    if not roles["id"] and not chosen.keys() & {"id", "title"}:
        return roles | {"id": roles["title"], "title": []}
    if roles["id"] and not roles["title"] and not chosen.keys() & {"title", "description"}:
        return roles | {"title": roles["description"], "description": []}
    return roles


def _role(words: list[str]) -> str | None:
    if _WORDS["parent"].intersection(words):
        return "parent"
    ends = [_JOINED_CODE.sub("code", word) for word in words[-1:] + words[:1]]
    return next((role for word in ends for role, known in _WORDS.items() if word in known), None)
