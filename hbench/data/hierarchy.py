"""Taxonomy files in which each node has a name of its own, such as LSHTC's cat_hier.txt."""

from itertools import pairwise
from pathlib import Path

from hbench.data.files import bad_line, open_text
from hbench.data.limits import MAX_DEPTH
from hbench.errors import UsageError
from hbench.taxonomy import Taxonomy


def read_hierarchy(path: Path) -> Taxonomy:
    """Each line is a chain of names, each the parent of the next: a whole path, or one pair."""
    parents: dict[str, str] = {}
    names: set[str] = set()
    for number, line in enumerate(open_text(path), start=1):
        chain = line.split()
        names.update(chain)
        for parent, child in pairwise(chain):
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

    return Taxonomy.from_paths(map(path_to, sorted(names)))
