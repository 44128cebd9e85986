"""A data set's audit, and the list of data sets."""

from collections.abc import Iterator, Mapping

import numpy as np
from rich.console import Group, RenderableType
from rich.text import Text
from rich.tree import Tree

from hbench.analysis.branches import under_each_node
from hbench.records import Audit
from hbench.views.plain import printable
from hbench.views.tables import ResultTable
from hbench.views.terminal import table_view, text_table

_BINS = (1, 2, 5, 10, 100, 1000)
_BRANCHES_SHOWN = (8, 3)
_BAR = 40


def audit_view(audit: Audit) -> Group:
    return Group(*_audit_parts(audit))


def _audit_parts(audit: Audit) -> Iterator[RenderableType]:
    tree, sizes = audit.taxonomy, audit.training_sizes[audit.training_sizes > 0]
    levels = " / ".join(f"{count:,}" for count in np.bincount(tree.depths)[1:])
    inner = len(sizes) - np.count_nonzero(audit.training_sizes[tree.leaves])
    yield Text(printable(f"{audit.name}: {audit.note}".removesuffix(": ")), style="bold")
    yield Text("Documents: " + ", ".join(f"{n:,} {split}" for split, n in audit.documents.items()))
    yield Text(f"Classes: {len(sizes):,} in training, {inner:,} of them inner nodes")
    if sizes.sum() not in (0, audit.documents["train"]):
        yield Text(f"Labels on a training document: {sizes.sum() / audit.documents['train']:.1f}")
    yield Text(f"Nodes by level: {levels}\n")
    yield _largest_branches(audit)
    if not len(sizes):
        return

    rows = []
    counts = np.histogram(sizes, [*_BINS, np.inf])[0]
    for low, high, count in zip(_BINS, [*_BINS[1:], None], counts, strict=True):
        span = (
            f"{low:,} or more" if high is None else f"{low}" + f" to {high - 1}" * (high > low + 1)
        )
        rows.append([span, f"{count:,}", "█" * int(np.ceil(_BAR * count / counts.max()))])
    table = table_view(ResultTable("", ["Training documents", "Classes", ""], rows, texts=(0, 2)))
    yield from ("", table, f"Median {np.median(sizes):g}, largest {sizes.max():,}.\n")
    for finding in audit.findings:
        yield Text(printable(finding), style="yellow")
    if not audit.findings:
        yield "No copies across splits, conflicting labels, empty documents or unseen classes."


def _largest_branches(audit: Audit) -> Tree:
    tree = audit.taxonomy
    sizes, unit = audit.training_sizes, "training documents"
    if sizes.sum() != audit.documents["train"]:
        unit = "training labels"
    if not sizes.any():
        sizes, unit = np.bincount(tree.leaves), "leaves"
    [classes] = np.nonzero(sizes)
    totals = under_each_node(tree, classes, sizes[classes])

    def grow(view: Tree, node: int, shown: tuple[int, ...]) -> Tree:
        children = sorted(tree.children(node), key=lambda child: -totals[child]) if shown else []
        for child in children[: shown[0]] if shown else ():
            name = printable(tree.titles[child])
            label = f"{name[:56]}{'...' * (len(name) > 56)} ({totals[child]:,.0f})"
            grow(view.add(Text(label)), child, shown[1:])
        if shown and len(children) > shown[0]:
            view.add(Text(f"and {len(children) - shown[0]:,} more", style="dim"))
        return view

    return grow(Tree(f"Largest branches, by {unit}"), tree.ROOT, _BRANCHES_SHOWN)


def list_view(datasets: Mapping[str, str]) -> RenderableType:
    return text_table(("Name", "From"), datasets.items())
