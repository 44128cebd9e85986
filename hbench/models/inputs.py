"""The documents to predict, a batch at a time, with the columns that came with them."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from hbench.contract import Documents
from hbench.data.files import STANDARD_INPUT, read_lines
from hbench.data.lshtc import parse_documents
from hbench.data.tables.columns import text_columns
from hbench.data.tables.rows import joined_text, kind_of, open_table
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
    plain = isinstance(source, Path) and (source == STANDARD_INPUT or kind_of(source) == "txt")
    if plain and not (table.text and manifest.has_texts):  # Naming a column says it is a table.
        lines = (line.removesuffix("\n") for line in read_lines(source, table.encoding))
        if manifest.has_texts:
            return ["text"], _batches(([line], line) for line in lines)
        numbered = _batches(([number], line) for number, line in enumerate(lines, start=1))
        return ["line"], (_as_vectors(source, batch) for batch in numbered)
    if not manifest.has_texts:
        raise UsageError(
            "This model was trained on vectors. Give it a .txt file in LSHTC's format."
        )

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


def _as_vectors(path: Path, batch: Batch) -> Batch:
    assert isinstance(batch.documents, list)
    return Batch(batch.rows, parse_documents(path, batch.documents, batch.rows[0][0]))
