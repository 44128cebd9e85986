"""Which of a table's columns hold the text and the label."""

import re
from collections.abc import Sequence

_TEXT_NAMES = {
    *("title", "name", "productname", "producttitle", "subject", "headline", "summary"),
    *("description", "productdescription", "body", "content", "document", "abstract"),
    *("review", "message", "question", "query", "sentence", "utterance"),
}
_LESSER_TEXT_NAMES = {"token", "tokens", "doctoken", "commenttext"}
_PATH_NAMES = {"path", "categorypath", "breadcrumb", "breadcrumbs"}
_LABEL_NAMES = {"label", "labels", "category", "categories", "class"}
_LEVEL_NAME = re.compile(r"(?:l|lvl|level|cat|category|categorylevel)(\d+)")
_ROW_ID = re.compile(
    r"(?i:(?:.*[ _-])?(?:id|index|sku|key|no\.?|nr\.?)|#|unnamed: \d+)|.*[a-z]I[dD]"
)
_SUBCATEGORY = re.compile(r"((?:sub)*)category")


def text_columns(header: Sequence[str], chosen: Sequence[str]) -> list[int]:
    """The chosen ones; else `text`; else all with names such as `title` and `description`."""
    if chosen:
        return chosen_columns(header, chosen)
    lesser = _named(header, _LESSER_TEXT_NAMES)
    return _named(header, {"text"}) or _named(header, _TEXT_NAMES) or lesser[: len(lesser) == 1]


def is_row_id(name: str) -> bool:
    return bool(_ROW_ID.fullmatch(name.strip()))


def label_columns(header: Sequence[str], chosen: Sequence[str], coded: bool = False) -> list[int]:
    """Nothing unless there is just one plain reading. `coded` labels may be in a `... code`."""
    if chosen:
        return chosen_columns(header, chosen)
    readings = _readings(header, _named(header, _PATH_NAMES) or _named(header, _LABEL_NAMES))
    readings = readings or [[column] for column in _named(header, {"doclabel", "tags"})]
    if coded and not readings:
        readings = [[c] for c, name in enumerate(header) if _folded(name).endswith("code")]
    return readings[0] if len(readings) == 1 else []


def path_columns(header: Sequence[str]) -> list[int]:
    """The one column whose name says that it holds paths, or those of the levels."""
    return next(filter(None, _readings(header, _named(header, _PATH_NAMES))), [])


def _readings(header: Sequence[str], single: list[int]) -> list[list[int]]:
    names = list(map(_folded, header))
    numbered = _levels(
        {c: int(m[1]) for c, n in enumerate(names) if (m := _LEVEL_NAME.fullmatch(n))}
    )
    nested = _levels(
        {c: len(m[1]) // 3 for c, n in enumerate(names) if (m := _SUBCATEGORY.fullmatch(n))}
    )
    readings = [numbered] if any(map(_LEVEL_NAME.fullmatch, names)) else []
    readings += [nested] if len(nested) > 1 else []
    return readings + [[column] for column in single if len(nested) < 2 or column not in nested]


def _levels(numbers: dict[int, int]) -> list[int]:
    """The columns in order, if their numbers run up from 0 or 1 without a gap."""
    order = sorted(numbers, key=numbers.__getitem__)
    found = [numbers[column] for column in order]
    return order if found in (list(range(len(found))), list(range(1, len(found) + 1))) else []


def _folded(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).casefold()


def _named(header: Sequence[str], wanted: set[str]) -> list[int]:
    return [column for column, name in enumerate(header) if _folded(name) in wanted]


def chosen_columns(header: Sequence[str], chosen: Sequence[str]) -> list[int]:
    columns = []
    for name in chosen:
        exact = [column for column, cell in enumerate(header) if cell.strip() == name]
        found = exact or _named(header, {_folded(name)})
        if not found and "," in name:
            found = chosen_columns(header, name.split(","))
        elif len(found) > 1:
            found = []
        if not found:
            return []
        columns += found
    return columns
