"""Taxonomy files: paths, `parent child` pairs, or a parent followed by its children."""

from collections.abc import Callable, Collection, Iterable
from itertools import pairwise
from pathlib import Path

from hbench.data.files import bad_line, read_lines
from hbench.data.limits import MAX_CLASSES, MAX_DEPTH
from hbench.data.names import clean_name
from hbench.data.tables.delimited import cells_of
from hbench.data.tables.labels import guess_separator, path_of
from hbench.errors import UsageError
from hbench.taxonomy import Taxonomy

Lines = dict[int, list[str]]


def read_chains(path: Path) -> Taxonomy:
    """LSHTC's cat_hier.txt: on each line, each name is the parent of the next."""
    lines = {number: text.split() for number, text in _numbered(path, None).items()}
    return Taxonomy.from_paths(_paths(path, lines, pairwise))


def read_taxonomy(path: Path, labels: Collection[str], encoding: str | None) -> Taxonomy:
    """`labels` are the table's, which settle the one case where two forms look alike."""
    texts = _numbered(path, encoding)
    tabbed = any("\t" in text for text in texts.values())
    separator = None if tabbed else guess_separator([(text,) for text in texts.values()])
    if separator:
        return Taxonomy.from_paths(_path(path, *line, separator) for line in texts.items())

    lines = _fields(texts, tabbed)
    first = min(lines)
    heading = [name.casefold() for name in lines[first]]
    if sorted(heading) == ["child", "parent"]:
        step = 1 if heading[0] == "parent" else -1
        lines = {number: names[::step] for number, names in lines.items() if number != first}
    # Paths begin with top categories, which repeat; a parent's line is its only one.
    heads = [names[0] for names in lines.values()]
    below = {name for names in lines.values() for name in names[1:]}
    middles = {name for names in lines.values() for name in names[1:-1]}
    families = below & set(heads) or (len(set(heads)) == len(heads) and middles & set(labels))
    edges = (lambda names: [(names[0], child) for child in names[1:]]) if families else pairwise
    paths = _paths(path, lines, edges)
    tops = {names[0] for names in paths}
    if len(tops) == 1 and (top := tops.pop()).casefold() == "root" and top not in labels:
        paths = [names[1:] for names in paths]
    return Taxonomy.from_paths(paths)


def _numbered(path: Path, encoding: str | None) -> dict[int, str]:
    texts = {}
    for number, line in enumerate(read_lines(path, encoding), start=1):
        if line.strip() and not line.startswith("# "):
            texts[number] = line.strip()
        if len(texts) > MAX_CLASSES:
            raise bad_line(path, number, f"the limit is {MAX_CLASSES:,} classes.")
    if not texts:
        raise UsageError(f"{path} is empty.")
    return texts


def _path(path: Path, number: int, text: str, separator: str) -> tuple[str, ...]:
    try:
        return path_of((text,), separator)
    except ValueError as error:
        raise bad_line(path, number, str(error)) from None


def _fields(texts: dict[int, str], tabbed: bool) -> Lines:
    marks = (mark for mark in ";," if 2 * sum(mark in text for text in texts.values()) > len(texts))
    delimiter = "\t" if tabbed else next(marks, " ")
    cut = {
        number: cells_of(text, delimiter) or text.split(delimiter) for number, text in texts.items()
    }
    lines = {number: list(filter(None, map(clean_name, cells))) for number, cells in cut.items()}
    return {number: names for number, names in lines.items() if names}


def _paths(
    path: Path, lines: Lines, edges: Callable[[list[str]], Iterable[tuple[str, str]]]
) -> list[list[str]]:
    parents: dict[str, str] = {}
    for number, names in lines.items():
        for parent, child in edges(names):
            if parents.setdefault(child, parent) != parent:
                cause = f"{child!r} has two parents, {parents[child]!r} and {parent!r}."
                raise bad_line(path, number, f"{cause} hbench needs a tree: keep one of them.")

    def path_to(name: str) -> list[str]:
        chain = [name]
        while (parent := parents.get(chain[0])) is not None:
            if parent in chain:
                cycle = Taxonomy.SEPARATOR.join([parent, *chain[: chain.index(parent) + 1]])
                raise UsageError(f"{path} has a cycle, {cycle}. Remove one of its edges.")
            if len(chain) == MAX_DEPTH:
                raise UsageError(f"{path} puts {name!r} below the limit of {MAX_DEPTH} levels.")
            chain.insert(0, parent)
        return chain

    return [path_to(name) for name in sorted({name for names in lines.values() for name in names})]
