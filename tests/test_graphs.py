"""Graphs of categories, held against networkx."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hbench import Dataset, Split, Taxonomy, UsageError
from hbench.data.hierarchy.graph import build
from hbench.data.hierarchy.listing import Listing
from hbench.data.subsets import keep_classes
from strategies import forests

names = st.sampled_from("abcdefghij")
any_edges = st.lists(
    st.tuples(names, names).filter(lambda e: e[0] != e[1]), min_size=1, max_size=25
)


@st.composite
def acyclic_edges(draw):
    order = draw(st.permutations("abcdefghij"))
    return [tuple(sorted(edge, key=order.index)) for edge in draw(any_edges)]


def built(edges, break_cycles=False):
    return build(Listing("file", edges=list(edges)), break_cycles)


def graph_of(taxonomy):
    graph = nx.DiGraph()
    graph.add_nodes_from(taxonomy.names)
    pairs = zip(*taxonomy.parent_matrix.nonzero(), strict=True)
    graph.add_edges_from((taxonomy.names[parent], taxonomy.names[node]) for node, parent in pairs)
    return graph


def ancestors_of(taxonomy):
    rows = zip(taxonomy.names, taxonomy.ancestors, strict=True)
    return {name: {taxonomy.names[node] for node in row.indices} for name, row in rows}


@given(acyclic_edges())
def test_ancestors_are_by_every_parent(edges):
    taxonomy, graph = built(edges).taxonomy, nx.DiGraph(edges)
    assert set(graph_of(taxonomy).edges) == set(edges)
    assert ancestors_of(taxonomy) == {name: {name, *nx.ancestors(graph, name)} for name in graph}


@given(forests)
def test_a_trees_ancestors_are_its_paths_and_its_ids_those_of_from_paths(paths):
    listing = Listing("file")
    for path in paths:
        listing.add_path(path)
    tree = build(listing, break_cycles=False).taxonomy
    assert tree == Taxonomy.from_paths(paths)
    for node, row in enumerate(tree.ancestors):
        assert [tree.names[step] for step in row.indices] == list(tree.path(node))


@given(acyclic_edges(), st.randoms())
def test_the_spanning_tree_takes_the_shortest_way_in_any_row_order(edges, random):
    taxonomy, graph = built(edges).taxonomy, nx.DiGraph(edges)
    assert taxonomy == built(random.sample(edges, len(edges))).taxonomy
    tops = [name for name, parents in graph.in_degree if not parents]
    steps = nx.multi_source_dijkstra_path_length(graph, tops)
    for node, name in enumerate(taxonomy.names):
        nearest = sorted(graph.predecessors(name), key=lambda parent: (steps[parent], parent))
        assert taxonomy.path(node)[-2:] == (*nearest[:1], name)
        assert taxonomy.depths[node] == steps[name] + 1


@settings(max_examples=150)
@given(any_edges, st.randoms())
def test_a_cycle_is_named_or_else_broken_alike_in_any_row_order(edges, random):
    graph, broken = nx.DiGraph(edges), built(edges, break_cycles=True)
    assert broken.taxonomy == built(random.sample(edges, len(edges)), break_cycles=True).taxonomy
    left = graph_of(broken.taxonomy)
    assert nx.is_directed_acyclic_graph(left)
    assert set(left) == set(graph)
    assert set(left.edges) <= set(edges)
    dropped = set(edges) - set(left.edges)
    assert all(nx.has_path(graph, child, parent) for parent, child in dropped)
    assert built(left.edges).taxonomy == broken.taxonomy
    if not nx.is_directed_acyclic_graph(graph):
        assert f"; {len(dropped)} edge" in broken.note
        with pytest.raises(UsageError, match="--break-cycles") as refusal:
            built(edges)
        cycle = str(refusal.value).split("cycle, ")[1].split(".")[0].split(" > ")
        assert cycle[0] == cycle[-1]
        assert nx.is_path(graph, cycle)


def test_one_cycle_loses_one_edge_and_that_the_upward_one():
    assert set(graph_of(built(["zy", "yx", "xw", "wy"], True).taxonomy).edges) == {
        ("z", "y"),
        ("y", "x"),
        ("x", "w"),
    }
    assert "1 edge dropped" in built(["ra", "rb", "rc", "ac", "cb", "ba"], True).note


@given(acyclic_edges())
def test_a_subset_of_classes_keeps_titles_descriptions_and_all_ancestors(edges):
    listing = Listing("file", edges=edges, titles={name: name.upper() for name in "abcdefghij"})
    whole = build(listing, break_cycles=False).taxonomy
    train = Split(list(whole.names), np.arange(len(whole)))
    part = keep_classes(Dataset(whole, {"train": train}, [n * 2 for n in whole.names]), 2)
    assert ancestors_of(part.taxonomy).items() <= ancestors_of(whole).items()
    assert part.class_texts == [f"{name.upper()}\n{name * 2}" for name in part.taxonomy.names]
