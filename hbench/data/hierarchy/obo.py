"""OBO ontologies: the terms that are not obsolete, joined by `is_a`."""

import re
from io import StringIO
from pathlib import Path

from hbench.data.files import read_lines
from hbench.data.hierarchy.listing import Listing, counted
from hbench.data.names import clean_name
from hbench.errors import UsageError, needs_extra

_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*)"')
_ESCAPE = re.compile(r"\\(.)")
_SPACES = {"n": "\n", "t": "\t", "W": " "}


def read_obo(path: Path, encoding: str | None) -> Listing:
    try:
        import obonet
    except ImportError:
        raise needs_extra("Reading OBO", "ontologies") from None

    # obonet ends a stanza at a blank line, where the format ends it at the next one's heading.
    lines = filter(None, map(str.strip, read_lines(path, encoding, "--taxonomy-encoding")))
    text = "".join(f"\n{line}\n" if line.startswith("[") else f"{line}\n" for line in lines)
    try:
        graph = obonet.read_obo(StringIO(f"ontology: unnamed\n{text}"))  # Or it logs warnings.
    except (ValueError, KeyError, TypeError) as error:
        cause = "a term has no id" if isinstance(error, KeyError) else clean_name(str(error))[:200]
        raise UsageError(f"Cannot read {path} as OBO: {cause}.") from None

    # A term that is only pointed at has no tags.
    terms = {term: tags for term, tags in graph.nodes(data=True) if tags or graph.out_degree(term)}
    listing = Listing(str(path), set(terms), annotated=True)
    for term, tags in terms.items():
        definition = _QUOTED.match(tags.get("def", ""))
        title = clean_name(_unescaped(tags.get("name", "")))
        listing.describe(term, title, _unescaped(definition[1]).strip() if definition else "")
    edges = [(parent, child) for child, parent, kind in graph.edges(keys=True) if kind == "is_a"]
    listing.edges = [edge for edge in edges if edge[0] in terms]
    if outside := len(edges) - len(listing.edges):
        listing.notes.append(f"{counted(outside, 'edge')} to absent or obsolete terms left out")
    return listing


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: _SPACES.get(found[1], found[1]), text)
