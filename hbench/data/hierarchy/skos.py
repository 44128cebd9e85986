"""SKOS vocabularies: the concepts that are not deprecated, joined by `broader` and `narrower`."""

import gzip
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from hbench.data.hierarchy.listing import Listing, counted
from hbench.data.names import clean_name
from hbench.errors import UsageError, needs_extra

FORMATS = {"ttl": "turtle", "nt": "nt", "rdf": "xml", "xml": "xml", "owl": "xml"}
_BASE = "file:///"  # So that relative ids do not depend on where the file lies.


def read_skos(path: Path, syntax: str, language: str | None) -> Listing:
    try:
        from rdflib import OWL, RDF, SKOS, Graph, Literal
    except ImportError:
        raise needs_extra("Reading SKOS", "ontologies") from None

    try:
        content = path.read_bytes()
        content = gzip.decompress(content) if path.suffix.lower() == ".gz" else content
        graph = Graph().parse(data=content, format=syntax, publicID=_BASE)
    except Exception as error:  # Each of its parsers has errors of its own.
        raise UsageError(f"Cannot read {path} as SKOS: {clean_name(str(error))[:300]}") from None

    def name(concept: Any) -> str:
        return clean_name(str(concept).removeprefix(_BASE))

    edges = {(parent, child) for child, parent in graph.subject_objects(SKOS.broader)}
    edges |= set(graph.subject_objects(SKOS.narrower))
    concepts = set(graph.subjects(RDF.type, SKOS.Concept))
    # Having a broader or a narrower concept implies the type.
    concepts |= {node for edge in edges for node in edge if (node, SKOS.prefLabel, None) in graph}
    concepts -= set(graph.subjects(OWL.deprecated, Literal(True)))
    if not concepts:
        raise UsageError(f"{path} has no SKOS concepts. For an OWL ontology, give its OBO release.")

    titles = {concept: list(graph.objects(concept, SKOS.prefLabel)) for concept in concepts}
    languages = {_language(title) for each in titles.values() for title in each} - {""}
    language = _chosen(path, languages, language)
    listing = Listing(str(path), set(map(name, concepts)), annotated=True)
    listing.edges = [(name(a), name(b)) for a, b in edges if a in concepts and b in concepts]
    for concept, each in titles.items():
        notes = (graph.objects(concept, kind) for kind in (SKOS.definition, SKOS.scopeNote))
        description = "\n".join(text for texts in notes for text in _in(language, texts))
        title = next(iter(_in(language, each) or sorted(map(str, each))), "")
        listing.describe(name(concept), clean_name(title), description)
    if languages:
        listing.notes.append(f"titles in {language!r} (of {', '.join(sorted(languages))})")
    if outside := len(edges) - len(listing.edges):
        listing.notes.append(
            f"{counted(outside, 'edge')} to absent or deprecated concepts left out"
        )
    return listing


def _language(literal: Any) -> str:
    return (getattr(literal, "language", None) or "").lower()


def _is_in(language: str, tag: str) -> bool:
    return language in (tag, tag.partition("-")[0])


def _chosen(path: Path, languages: Collection[str], wanted: str | None) -> str:
    if not wanted and len(languages) < 2:
        return next(iter(languages), "")
    language = (wanted or "en").lower()
    if not any(_is_in(language, tag) for tag in languages):
        has = ", ".join(sorted(languages)) or "no stated language"
        raise UsageError(f"{path} has titles in {has}. Choose with --taxonomy-language.")
    return language


def _in(language: str, values: Iterable[Any]) -> list[str]:
    """The texts in that language, or else those in none. A note may also be a link."""
    texts = sorted((_language(v), str(v).strip()) for v in values if hasattr(v, "language"))
    chosen = [text for tag, text in texts if text and _is_in(language, tag)]
    return chosen or [text for tag, text in texts if text and not tag]
