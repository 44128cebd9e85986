"""One run in detail, and two side by side."""

from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from hbench.analysis.breakdown import Branch, Breakdown, LabelError, SizeBand
from hbench.analysis.comparison import Comparison, Gap, Win
from hbench.analysis.rows import merit
from hbench.analysis.significance import LEVEL
from hbench.records import COSTS, Cost, Row
from hbench.taxonomy import Taxonomy
from hbench.views.columns import (
    LATENCY,
    caveat_notes,
    column_for,
    megabytes,
    row_label,
    seconds,
    size,
)
from hbench.views.drawing import plot_view
from hbench.views.plain import data_label, printable
from hbench.views.plots import sizes_plot
from hbench.views.tables import ResultTable
from hbench.views.terminal import footnotes, heading, spaced, table_view

_EXAMPLE_CHARACTERS, _PATH_WIDTH = 150, 50


def breakdown_view(found: Breakdown) -> RenderableType:
    run = found.row.run
    title = heading(f"{row_label(found.row)} on {_data(found.row)}")
    facts = table_view(_provenance(found.row))
    log = [Text(printable(line)) for line in run.log.replace("\r", "\n").splitlines() if line]
    if run.status != "ok":
        fault = Text(printable(f"Failed ({run.status}) in {run.error}"), style="red")
        return spaced(
            [Group(title, fault), facts, Group(heading("Log"), *log or [Text("(empty)")])]
        )
    plot = sizes_plot([(found.row, found.sizes)])
    parts: list[RenderableType] = [title, table_view(_scores(found)), facts]
    parts += map(table_view, error_tables(found))
    parts += [plot_view(plot)] * any(len(series.points) > 1 for series in plot.series)
    parts += [table_view(branches_table(found))] * bool(found.branches)
    parts += map(table_view, _label_tables(found, quoted=False))
    return spaced(parts + [_confusions(found)] * bool(found.confusions))


def unit(sets: bool) -> str:
    """What is counted under a branch or in a band of classes."""
    return "Labels" if sets else "Documents"


def error_tables(found: Breakdown) -> list[ResultTable]:
    sets, errors = found.row.run.of_sets, sum(level.first_wrong for level in found.levels)
    levels = [
        [
            str(each.level),
            f"{each.documents:,}",
            "-" if each.accuracy is None else f"{each.accuracy:.3f}",
            _count(each.first_wrong),
            f"{each.first_wrong / errors:.1%}" if errors else "-",
        ]
        for each in found.levels
    ]
    sizes = [
        [
            "-".join(dict.fromkeys((f"{each.smallest:,}", f"{each.largest:,}"))),
            f"{each.classes:,}",
            f"{each.documents:,}",
            *(_f1_cells(each) if sets else [f"{each.f1:.3f}"]),
        ]
        for each in found.sizes
    ]
    by_level = ["Level", "Documents", "Accuracy", "First wrong here", "Share of errors"]
    by_size = ["Training documents", "Classes", f"Scored {unit(sets).lower()}"]
    by_size += ["Mean P", "Mean R"] * sets + ["Mean F1"]
    tables = [
        ResultTable("By level", by_level, levels, texts=()),
        ResultTable("By class size", by_size, sizes, texts=()),
    ]
    return [table for table in tables if table.rows]


def branches_table(found: Breakdown) -> ResultTable:
    """As a tree, in which a way without forks takes one line."""
    branches, sets = found.branches, found.row.run.of_sets

    def below(path: tuple[str, ...]) -> list[Branch]:
        return [each for each in branches if each.path[:-1] == path]

    def lines(path: tuple[str, ...], indent: str) -> Iterator[list[str]]:
        for place, branch in enumerate(children := below(path), start=1):
            while len(only := below(branch.path)) == 1:
                [branch] = only
            joint, rail = ("└ ", "  ") if place == len(children) else ("├ ", "│ ")
            name = indent + joint * bool(path)
            name += _short_path(branch.titles[len(path) :], _PATH_WIDTH - len(name) - 8 * sets)
            scores = _f1_cells(branch) if sets else [f"{branch.accuracy:.3f}"]
            yield [name, f"{branch.documents:,}", *scores, "weak" * branch.weak]
            yield from lines(branch.path, indent + rail * bool(path))

    note = f"Weak: the most standard errors below the {'F1' if sets else 'accuracy'} of the whole."
    headings = ["Branch", unit(sets), *(["P", "R", "F1"] if sets else ["Accuracy"]), ""]
    return ResultTable("The weakest branches", headings, list(lines((), "")), [note])


def mistake_tables(found: Breakdown) -> list[ResultTable]:
    """With the examples that it has."""
    return [*_label_tables(found, quoted=True), _confusions_table(found)]


def _label_tables(found: Breakdown, quoted: bool) -> list[ResultTable]:
    """Of sets: what is missed, and what is wrongly added."""

    def table(title: str, names: Sequence[str], errors: Sequence[LabelError]) -> ResultTable:
        examples = quoted and any(each.examples for each in errors)
        rows = [
            [_short_path(each.titles), _count(each.documents), _count(each.out_of)]
            + [_quotations(each.examples)] * examples
            for each in errors
        ]
        return ResultTable(title, ["Label", *names, *["Examples"] * examples], rows, texts=(0, 3))

    tables = [
        table("The labels most often missed", ("Missed", "Of true"), found.missed),
        table("The labels most often added wrongly", ("Wrong", "Of given"), found.added),
    ]
    return [each for each in tables if each.rows]


def _confusions_table(found: Breakdown) -> ResultTable:
    confusions = found.confusions
    quoted = any(each.examples for each in confusions)
    rows = [
        [_count(each.documents), *map(_short_path, (each.truth_titles, each.predicted_titles))]
        + [_quotations(each.examples)] * quoted
        for each in confusions
    ]
    headings = ["Documents", "Truth", "Taken for", *["Examples"] * quoted]
    return ResultTable("The most confused pairs", headings, rows, _on_pairs(found), (1, 2, 3))


def _on_pairs(found: Breakdown) -> list[str]:
    note = "One label missed and the other added, most clearly more often than by chance."
    return [note] * found.row.run.of_sets


def comparison_view(found: Comparison) -> RenderableType:
    sides = {"A": found.first, "B": found.second}
    named = (heading(f"{side}: {row_label(row)}{_ids(row)}") for side, row in sides.items())
    scores = ResultTable(
        "",
        ["Metric", "A", "B", "A - B", "95% interval", "p", "Better"],
        [_gap(name, gap) for name, gap in found.metrics.items()],
        [f"Paired, two-sided tests. A side is named where p < {LEVEL}, metric by metric."],
    )
    costs = ResultTable(
        "",
        ["Cost", "A", "B"],
        [[key, *(column_for(key).cell(row) for row in sides.values())] for key in COSTS],
        caveat_notes(sides.values()),
    )
    sets = any(row.run.of_sets for row in sides.values())
    won = _wins("A", found.first_wins, sets), _wins("B", found.second_wins, sets)
    note = "Branches are picked for their gaps, so chance makes some look larger than they are."
    parts = [
        Group(*named, Text(printable(f"on {_data(found.first)}"))),
        *map(table_view, (scores, costs)),
    ]
    return Group(spaced([*parts, *won]), *footnotes([note]))


def _scores(found: Breakdown) -> ResultTable:
    rows = [
        [name, f"{found.row.run.metrics[name]:.4f}", _interval(interval, "{:.4f}")]
        for name, interval in found.intervals.items()
    ]
    sizes = "A document is given {chosen:.2f} labels on average, and truly has {true:.2f}."
    notes = [sizes.format(**found.labels_per_document)] if found.labels_per_document else []
    return ResultTable("", ["Metric", "Score", "95% interval"], rows, notes)


def _provenance(row: Row) -> ResultTable:
    run = row.run
    facts = {
        "Run": ", ".join(str(each.id or each.source) for each in row.runs),
        "Made": f"{run.created}, as {run.uuid}",
        "Seeds": ", ".join(str(each.seed) for each in row.runs),
        "Code": f"{run.package or 'a file'} {run.version or ''}".strip() + f", {run.source_hash}",
        "Data": run.fingerprint,
        "Validation": run.validation,
        "Fit": _phase(run.fit),
        "Predict": _phase(run.predict),
        "Latency": LATENCY.value(row) is not None and f"{LATENCY.cell(row)} for one document alone",
        "Models": run.model_bytes is not None and f"{run.models:,}, in {size(run.model_bytes)}",
        "Machine": run.processor
        and f"{run.processor}, {run.threads} thread{'s' * (run.threads != 1)}",
        "Libraries": ", ".join(map(" ".join, run.libraries.items())),
    }
    rows = [[name, fact] for name, fact in facts.items() if fact]
    return ResultTable("", ["Provenance", ""], rows, texts=(0, 1))


def _phase(cost: Cost | None) -> str:
    if not cost:
        return ""
    apart = cost.import_seconds + cost.compile_seconds + cost.io_seconds
    waited = f"{seconds(cost.waited_seconds)} waiting for a core; " * (cost.waited_seconds > 0.01)
    own = f", {seconds(cost.own_off_clock_seconds)} of it the method's own"
    return (
        f"{seconds(cost.seconds)} ({seconds(cost.cpu_seconds)} of CPU; {waited}"
        f"{seconds(apart)} off the clock{own * (cost.own_off_clock_seconds > 0.01)}), "
        f"peak {megabytes(cost.peak_mb)} from {megabytes(cost.before_mb)}"
    )


def _confusions(found: Breakdown) -> RenderableType:
    confusions = found.confusions
    if not any(each.examples for each in confusions):
        note = "For example documents, give data that has texts with --dataset."
        return Group(table_view(_confusions_table(found)), *footnotes([note]))
    table = Table.grid(padding=(0, 1))
    table.add_column(justify="right")
    table.add_column(overflow="fold")
    for each in confusions:
        truth, given = map(printable, map(_short_path, (each.truth_titles, each.predicted_titles)))
        table.add_row(_count(each.documents), Text(truth))
        table.add_row("", Text.assemble(("taken for ", "bold"), given))
        for example in each.examples:
            table.add_row("", Text(printable(f'"{_excerpt(example)}"'), style="dim"))
    return Group(heading("The most confused pairs"), table, *footnotes(_on_pairs(found)))


def _gap(name: str, gap: Gap) -> list[str]:
    better = "" if gap.p_value >= LEVEL else "A" if merit(name, gap.difference) > 0 else "B"
    p_value = "<.001" if gap.p_value < 0.001 else f"{gap.p_value:.3f}"
    figures = f"{gap.first:.4f}", f"{gap.second:.4f}", f"{gap.difference:+.4f}"
    return [name, *figures, _interval(gap.interval, "{:+.4f}"), p_value, better]


def _wins(side: str, wins: Sequence[Win], sets: bool) -> RenderableType:
    rows = [
        [_short_path(each.titles), f"{each.documents:,}", f"{each.first:.3f}", f"{each.second:.3f}"]
        for each in wins
    ]
    leads = f"{side} has the higher F1" if sets else f"{side} is more accurate"
    table = ResultTable(f"Where {leads}", ["Branch", unit(sets), "A", "B"], rows)
    return table_view(table) if wins else heading(f"{leads} on no branch.")


def _f1_cells(scored: Branch | SizeBand) -> list[str]:
    return [f"{each:.3f}" for each in (scored.precision, scored.recall, scored.f1)]


def _interval(interval: tuple[float, float] | None, pattern: str) -> str:
    return " to ".join(map(pattern.format, interval)) if interval else "-"


def _ids(row: Row) -> str:
    ids = [str(run.id) for run in row.runs if run.id]
    return f" (run{'s' * (len(ids) > 1)} {', '.join(ids)})" if ids else ""


def _data(row: Row) -> str:
    return f"{data_label(row.run.dataset, row.run.classes)}, {row.run.split} split"


def _count(documents: float) -> str:
    return f"{documents:,.1f}".removesuffix(".0")


def _short_path(path: Sequence[str], width: int = _PATH_WIDTH) -> str:
    """The last name, with as many of those above it as stay readable."""
    kept = 1
    while kept < len(path) and sum(len(name) + 3 for name in path[-kept - 1 :]) <= width:
        kept += 1
    return Taxonomy.SEPARATOR.join([*[".."] * (kept < len(path)), *path[-kept:]])


def _quotations(examples: Sequence[str]) -> str:
    return " | ".join(map(_excerpt, examples))


def _excerpt(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _EXAMPLE_CHARACTERS else f"{text[:_EXAMPLE_CHARACTERS]}..."
