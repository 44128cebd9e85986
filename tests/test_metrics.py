import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import precision_recall_fscore_support

from hbench import Taxonomy, evaluate
from hbench.metrics import SCORES
from strategies import paths
from support import LSHTC_TASK2

OF_SETS = ("example_f", "p_at_1", "p_at_3", "p_at_5", "recall_at_5", "ndcg_at_5")


def scored(*pairs):
    pairs = [[path.split(" > ") for path in pair] for pair in pairs]
    tree = Taxonomy.from_paths(path for pair in pairs for path in pair)
    return evaluate(tree, *([tree.node(p) for p in side] for side in zip(*pairs, strict=True)))


def test_the_lshtc_predictions_get_the_scores_that_other_tools_give(project, shared):
    file = shared / "cases/lshtc1-small-task2.predictions.txt"
    output = project.run("score", file, "--dataset", shared / LSHTC_TASK2, "--json").out
    expected = {
        "accuracy": 0.396663,
        "macro_precision": 0.256259,
        "macro_recall": 0.311578,
        "macro_f": 0.281224,
        "macro_f1_mean": 0.264785,
        "weighted_f1": 0.339345,
        "tree_error": 3.995156,
        "h_precision": 0.582182,
        "h_recall": 0.575152,
        "h_f": 0.578646,
        "lca_precision": 0.558549,
        "lca_recall": 0.554673,
        "lca_f": 0.554931,
    }
    metrics = json.loads(output)["metrics"]
    assert {key: metrics[key] for key in expected} == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("truth", "prediction", "expected"),
    [
        ("Men > Shoes", "Women > Shoes", {"h_f": 0, "tree_error": 4}),
        ("Books > Books", "Books > Maps", {"h_recall": 0.5}),
        ("A > B > C", "A", {"h_precision": 1, "h_recall": 1 / 3, "tree_error": 2}),
        ("A > B", "A > C", {"lca_f": 0.5}),
    ],
)
def test_known_pairs(truth, prediction, expected):
    metrics = scored((truth, prediction))
    assert {key: metrics[key] for key in expected} == pytest.approx(expected)


def test_all_wrong_at_the_top_gives_zeros_and_no_nan():
    metrics = scored(("A > B", "C > D"), ("C > D", "A > B"))
    assert [metrics[f] for f in ("macro_f", "macro_f1_mean", "weighted_f1", "micro_f", "h_f")] == [
        0
    ] * 5
    # By its definition, 2 / (a + b + 2), this one counts the virtual root as shared.
    assert metrics["lca_f"] == pytest.approx(1 / 3)


def test_a_level_is_scored_over_the_documents_that_reach_it():
    metrics = scored(("A > B", "A > B"), ("A > C > D > E", "A > C > D > F"), ("A > C > D > E", "A"))
    assert metrics["level_accuracy"] == pytest.approx([1, 2 / 3, 1 / 2, 0])


def test_top5_reads_five_places_of_a_ranking():
    tree = Taxonomy.from_paths([name] for name in "abcdef")
    ranking = [[0, 1, 2, 3, 4, 5], [0, 1, 2, 3, 4, 5], [0, -1, -1, -1, -1, -1]]
    metrics = evaluate(tree, [4, 5, 0], ranking)
    assert (metrics["accuracy"], metrics["top5_accuracy"]) == pytest.approx((1 / 3, 2 / 3))
    assert set(metrics) == {*SCORES, "level_accuracy"} - set(OF_SETS)
    assert "top5_accuracy" not in evaluate(tree, [4], [4])


@given(st.lists(st.tuples(paths, paths), min_size=1, max_size=30))
def test_scores_agree_with_scikit_learn_and_with_ancestor_sets(pairs):
    tree = Taxonomy.from_paths(path for pair in pairs for path in pair)
    truth, predicted = ([tree.node(p) for p in side] for side in zip(*pairs, strict=True))
    metrics = evaluate(tree, truth, predicted)

    def reference(average, labels=None):
        options = {"average": average, "labels": labels, "zero_division": 0}
        return precision_recall_fscore_support(truth, predicted, **options)[:3]

    expected = dict(
        zip(
            ("macro_precision", "macro_recall", "macro_f1_mean"),
            reference("macro", np.unique(truth)),
            strict=True,
        )
    )
    expected |= {"weighted_f1": reference("weighted")[2], "micro_f": reference("micro")[2]}
    sets = [[{path[: n + 1] for n in range(len(path))} for path in pair] for pair in pairs]
    overlap = sum(len(true & guess) for true, guess in sets)
    expected["h_precision"] = overlap / sum(len(guess) for _, guess in sets)
    expected["h_recall"] = overlap / sum(len(true) for true, _ in sets)
    expected["tree_error"] = np.mean([len(true ^ guess) for true, guess in sets])
    assert {key: metrics[key] for key in expected} == pytest.approx(expected)
