"""A parent with thousands of children."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_matrix

import hbench
from hbench import kernels
from hbench_plugins.hsvm import HierarchicalSvm
from hbench_plugins.strategies import PerParent

FEW = 5


def task_with(children, sets=False):
    """Each class has a term of its own, and one that it shares with its siblings."""
    paths = [("many", f"m{n}") for n in range(children)] + [("few", f"f{n}") for n in range(FEW)]
    tree = hbench.Taxonomy.from_paths(paths)
    labels = np.array([tree.node(path) for path in paths] * 2)
    terms = np.column_stack([labels, tree.parents[labels]]).ravel()
    counts = csr_matrix((np.ones(len(terms), np.float32), terms, np.arange(0, len(terms) + 1, 2)))
    vocabulary = list(map(str, range(counts.shape[1])))
    nothing = hbench.Documents(csr_matrix((len(tree), len(vocabulary))), vocabulary)
    task = hbench.Task(hbench.Documents(counts, vocabulary), labels, tree, nothing)
    return replace(task, labels=task.label_matrix) if sets else task, labels


@pytest.mark.parametrize("sets", [False, True])
@pytest.mark.parametrize("method", [HierarchicalSvm, PerParent])
def test_work_for_each_document_does_not_grow_with_its_siblings(method, sets, monkeypatch):
    task, truth = task_with(4000, sets)
    train, score, shown, scored = kernels.train_svms, kernels.Linear.scores, [], []

    def training(vectors, positives, rivals, rivals_of, **settings):
        shown.append(rivals.getnnz(axis=1)[rivals_of].sum())
        return train(vectors, positives, rivals, rivals_of, **settings)

    def scoring(model, vectors, nodes, documents):
        scored.append(len(nodes))
        return score(model, vectors, nodes, documents)

    monkeypatch.setattr(kernels, "train_svms", training)
    monkeypatch.setattr(kernels.Linear, "scores", scoring)
    (model := method()).fit(task)
    assert (model.predict(task.documents).nodes[:, 0] == truth).all()
    assert 0 < sum(shown) < 50 * len(truth)
    assert 0 < sum(scored) < 50 * len(truth)


def test_a_document_that_the_shortlist_cannot_place_still_gets_a_full_beam():
    task, _ = task_with(2500)
    (model := HierarchicalSvm(beam=10)).fit(task)
    empty = hbench.Documents(0 * task.documents.counts[:1], task.documents.vocabulary)
    [nodes] = model.predict(empty).nodes
    assert len(set(nodes) & set(task.taxonomy.leaves)) == 10


def test_where_no_parent_is_crowded_every_sibling_counts():
    task, _ = task_with(300)
    models = HierarchicalSvm(), HierarchicalSvm(shortlist=None)
    for model in models:
        model.fit(task)
    np.testing.assert_equal(*(model.predict(task.documents) for model in models))
