import pickle
from itertools import product

import numpy as np
import pytest
from hypothesis import given

from hbench import Taxonomy
from strategies import forests


@given(forests)
def test_lca_and_distance_agree_with_comparing_paths(paths):
    tree = Taxonomy.from_paths(paths)
    first, second = np.array(list(product(range(len(tree)), repeat=2))).T
    found = zip(first, second, tree.lca(first, second), tree.distance(first, second), strict=True)
    for a, b, lca, distance in found:
        shared = tree.path(a)
        while shared != tree.path(b)[: len(shared)]:
            shared = shared[:-1]
        assert lca == tree.node(shared)
        assert distance == len(tree.path(a)) + len(tree.path(b)) - 2 * len(shared)


@given(forests)
def test_ids_do_not_depend_on_order_and_lead_back_to_their_paths(paths):
    tree = Taxonomy.from_paths(paths)
    assert tree == Taxonomy.from_paths(reversed(paths))
    assert [tree.path(tree.node(path)) for path in paths] == paths


def test_a_name_may_repeat_and_may_hold_the_separator():
    tree = Taxonomy.from_paths([("Men", "Shoes"), ("Women", "Shoes"), ("Men > Shoes",)])
    assert len(tree) == 5
    assert tree.depths[tree.leaves].tolist() == [2, 1, 2]


def test_it_is_immutable_after_pickling_too():
    tree = pickle.loads(pickle.dumps(Taxonomy.from_paths([("a", "b")])))
    for array in (tree.parents, tree.depths, tree.paths):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1


@pytest.mark.parametrize(("names", "parents"), [("ab", [1, 0]), ("aa", [-1, -1]), ("ab", [-1])])
def test_what_is_not_a_tree_is_refused(names, parents):
    with pytest.raises(ValueError, match="parent"):
        Taxonomy(names, parents)
