"""A table of finished cells, which the terminal, Markdown, LaTeX and the report each lay out."""

from collections.abc import Sequence
from dataclasses import dataclass

from hbench.records import Published
from hbench.views.plain import for_latex, for_markdown


@dataclass(frozen=True)
class ResultTable:
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()
    texts: Sequence[int] = (0,)
    """The columns that hold words. The others hold figures, and are set to the right."""


def published_table(results: Published) -> ResultTable:
    rows = [list(row.values()) for row in results.rows]
    notes = [results.source, results.caveat]
    return ResultTable(f"Published: {results.title}", list(results.rows[0]), rows, notes)


def markdown(table: ResultTable) -> str:
    heading, *rows = [list(map(for_markdown, cells)) for cells in (table.headings, *table.rows)]
    rule = [":--" if column in table.texts else "--:" for column in range(len(heading))]
    lines = [f"| {' | '.join(cells)} |" for cells in (heading, rule, *rows)]
    lines += [f"\n{for_markdown(note)}" for note in _captions(table)]
    return "\n".join(lines) + "\n"


def latex(table: ResultTable) -> str:
    heading, *rows = [list(map(for_latex, cells)) for cells in (table.headings, *table.rows)]
    sides = ("l" if column in table.texts else "r" for column in range(len(heading)))
    lines = [
        rf"\begin{{tabular}}{{{''.join(sides)}}}",
        r"\hline",
        " & ".join(heading) + r" \\",
        r"\hline",
        *(" & ".join(cells) + r" \\" for cells in rows),
        r"\hline",
        r"\end{tabular}",
        *(f"% {for_latex(note)}" for note in _captions(table)),
    ]
    return "\n".join(lines) + "\n"


def _captions(table: ResultTable) -> list[str]:
    return [f"{table.title}.", *table.notes] if table.title else list(table.notes)
