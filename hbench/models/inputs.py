"""The documents to predict, a batch at a time, with the columns that came with them."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from hbench.contract import Documents
from hbench.data.files import STANDARD_INPUT, TextFile, read_lines
from hbench.data.lines.vectors import holds_vectors, is_header, parse_documents
from hbench.data.tables.columns import text_columns
from hbench.data.tables.labelled_lines import fasttext
from hbench.data.tables.rows import TYPED_SUFFIXES, joined_text, kind_of, open_table
from hbench.data.tables.table import Table
from hbench.errors import UsageError
from hbench.models.file import Manifest

_BATCH_ROWS, _BATCH_CHARACTERS = 10_000, 4_000_000


class Batch(NamedTuple):
    rows: list[Sequence[Any]]
    documents: list[str] | Documents


def open_input(
    table: Table, manifest: Manifest, typed: bool = False
) -> tuple[list[str], Iterator[Batch]]:
    """The header and every row of a table, or of a .txt file with a document on each line.

    The rows hold text or, if `typed`, the values as they were stored.
    """
    source = table.source
    if not manifest.has_texts:
        return ["line"], _vectors(table, without_zero="0" not in manifest.vocabulary)
    plain = isinstance(source, Path) and (source == STANDARD_INPUT or kind_of(source) == "txt")
    if plain and not table.text:  # Naming a column says that it is a table.
        lines = (line.removesuffix("\n") for line in read_lines(source, table.encoding))
        # fastText's labels would give the answer away.
        return ["text"], _batches(([line], fasttext(line)[1]) for line in lines)

    # Guessing other columns than training had could quietly leave out half of each document.
    wanted = table.text or manifest.text_columns

    def columns_of(header: list[str]) -> list[int]:
        found = text_columns(header, wanted)
        return found if found or table.text or len(wanted) > 1 else text_columns(header, ())

    opened = open_table(source, table, lambda cells: bool(columns_of(cells)), every_row=True)
    if not (columns := columns_of(opened.header)):
        has, lacks = (
            ", ".join(repr(name[:40]) for name in names) for names in (opened.header, wanted)
        )
        raise UsageError(
            f"{opened.name} has the columns {has}, and the model reads {lacks or 'text'}. "
            "Pass --text COLUMN, or give a .txt file with a document on each line. "
            "If those are not its columns, remove the lines above its header."
        )
    return opened.header, _batches(
        (values if typed else cells, joined_text(cells, columns))
        for _, cells, values in opened.whole(needed=columns)
    )


def _batches(rows: Iterable[tuple[Sequence[Any], str]]) -> Iterator[Batch]:
    cells: list[Sequence[Any]] = []
    texts, size = [], 0
    for row, text in rows:
        cells.append(row)
        texts.append(text)
        size += len(text)
        if len(cells) == _BATCH_ROWS or size > _BATCH_CHARACTERS:
            yield Batch(cells, texts)
            cells, texts, size = [], [], 0
    if cells:
        yield Batch(cells, texts)


def _vectors(table: Table, without_zero: bool) -> Iterator[Batch]:
    """A row for each line, but for a header or a comment."""
    is_file = isinstance(table.source, Path) and kind_of(table.source) not in TYPED_SUFFIXES
    file = TextFile(table.source, table.encoding) if is_file else None
    if not file or not (holds_vectors(file.head) or all(map(str.isspace, file.head))):
        raise UsageError(
            "This model was trained on vectors. Give it lines of `label id:count ...`."
        )
    lines = enumerate(file.lines(), start=1)
    for rows, texts in _batches(([n], line) for n, line in lines if not is_header(n, line)):
        assert isinstance(texts, list)
        numbered = zip((number for [number] in rows), texts, strict=True)
        yield Batch(rows, parse_documents(file.path, numbered, without_zero))
