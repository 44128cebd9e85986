"""Intervals and tests against SciPy's, and how often they cry wolf."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import hbench
from hbench.analysis.significance import Sample, difference, jackknife, tied_with_leader
from hbench.metrics import SCORES, leaving_each_out
from support import benchmark_of, guesses, made_up, store, write_table

TREE = hbench.Taxonomy.from_paths([*product("abc", "xyz"), ("a", "x", "deep"), ("d",)])


def one_seed(values):
    return Sample.of(np.array([values]))


@pytest.mark.parametrize(("wins", "losses"), [(0, 0), (4, 0), (6, 0), (12, 5), (121, 159), (9, 9)])
def test_a_difference_in_accuracy_is_mcnemars_exact_test(wins, losses):
    first = [True] * wins + [False] * losses + [True, False] * 50
    second = [False] * wins + [True] * losses + [True, False] * 50
    expected = stats.binomtest(wins, wins + losses).pvalue if wins + losses else 1
    assert difference(one_seed(first), one_seed(second)).p_value == pytest.approx(expected)


@pytest.mark.parametrize(("hits", "count"), [(0, 20), (20, 20), (7, 20), (1372, 2000)])
def test_the_interval_of_accuracy_is_wilsons(hits, count):
    expected = stats.binomtest(hits, count).proportion_ci(method="wilson")
    assert one_seed(np.arange(count) < hits).interval() == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("count", [5, 400])
def test_other_means_get_students_paired_test(count):
    first, second = np.random.default_rng(count).integers(0, 7, (2, count))
    found, expected = difference(one_seed(first), one_seed(second)), stats.ttest_rel(first, second)
    assert found.p_value == pytest.approx(expected.pvalue)
    assert found.interval == pytest.approx(expected.confidence_interval())


@given(st.lists(st.tuples(*[st.integers(0, len(TREE) - 1)] * 3), min_size=2, max_size=12))
def test_leaving_a_document_out_gives_the_score_of_the_rest(rows):
    truth, predicted = np.array(rows)[:, 0], np.array(rows)[:, 1:]
    without = leaving_each_out(TREE, truth, predicted)
    for row in range(len(rows)):
        expected = hbench.evaluate(TREE, np.delete(truth, row), np.delete(predicted, row, axis=0))
        scores = [key for key in SCORES if key in expected]
        assert [without[key][row] for key in scores] == pytest.approx([expected[k] for k in scores])


@pytest.mark.parametrize("metric", ["h_f", "macro_f"])
def test_the_interval_of_a_ratio_matches_scipys_bootstrap(metric):
    rng = np.random.default_rng(0)
    benchmark = benchmark_of(TREE, rng.integers(len(TREE), size=600))
    run, predicted = made_up(benchmark, guesses(benchmark, 0.6, rng))
    expected = stats.bootstrap(
        (benchmark.truth, predicted.chosen),
        lambda *pair: hbench.evaluate(TREE, *pair)[metric],
        paired=True,
        n_resamples=1000,
        method="basic",
        random_state=rng,
    )
    found = jackknife(benchmark, [run], [predicted], [metric])[metric].interval()
    assert found == pytest.approx(expected.confidence_interval, abs=0.006)


@pytest.mark.parametrize(
    ("methods", "seeds", "luck"),
    [(2, 1, 0), (3, 1, 0), (5, 1, 0), (20, 1, 0), (2, 5, 0), (4, 3, 0.03)],
)
def test_equal_methods_are_told_apart_at_most_about_one_time_in_twenty(methods, seeds, luck):
    """`luck` is how much a seed moves a method's true accuracy."""
    rng, claims = np.random.default_rng(methods), []
    for _ in range(400):
        ease = rng.uniform(0.2, 0.9, 1000) + rng.normal(0, luck, (methods, seeds, 1))
        samples = [Sample.of(rng.random(each.shape) < each) for each in ease]
        leader = np.argmax([sample.values.mean() for sample in samples])
        claims.append(not all(tied_with_leader(samples, leader)))
    assert np.mean(claims) <= 0.065


@pytest.mark.parametrize("sort", ["accuracy", "macro_f", "tree_error"])
def test_a_stored_board_ties_equals_and_sets_a_worse_method_apart(tmp_path, sort):
    rng, claims = np.random.default_rng(0), []
    tree = hbench.Taxonomy.from_paths(product("abcde", map(str, range(20))))
    for _ in range(40):
        benchmark = benchmark_of(tree, rng.choice(tree.leaves, 400))
        skills = {"a": 0.7, "b": 0.7, "c": 0.7, "worse": 0.4}
        outcomes = [
            made_up(benchmark, guesses(benchmark, s, rng), method=m) for m, s in skills.items()
        ]
        store(tmp_path / "b.db", benchmark, outcomes)
        board = hbench.board("made-up", sort=sort, reference=False, db=tmp_path / "b.db")
        assert (board[0].tied, board[3].run.method, board[3].tied) == (True, "worse", False)
        assert all(row.interval[0] < row.run.metrics[sort] < row.interval[1] for row in board)
        claims.append(not (board[1].tied and board[2].tied))
    assert sum(claims) <= 3


@given(st.integers(0, 1000), st.integers(2, 6))
def test_a_rows_tie_does_not_depend_on_the_rows_behind_it(seed, ahead):
    rng = np.random.default_rng(seed)
    hits = [rng.random(300) < skill for skill in [*rng.uniform(0.6, 0.75, ahead), 0.2, 0.1, 0.1]]
    samples = list(map(one_seed, sorted(hits, key=np.sum, reverse=True)))
    assert tied_with_leader(samples, 0)[:ahead] == tied_with_leader(samples[:ahead], 0)


@pytest.mark.parametrize("sort", ["accuracy", "macro_f", "h_f", "tree_error"])
def test_a_split_whose_texts_all_come_five_times_says_no_more_than_they_do_once(tmp_path, sort):
    rng, db = np.random.default_rng(0), tmp_path / "b.db"
    once = benchmark_of(TREE, rng.integers(len(TREE), size=60))
    copied = benchmark_of(TREE, np.tile(once.truth, 5))
    copied = replace(copied, originals=np.tile(np.arange(60), 5))
    for method, skill in (("a", 0.7), ("b", 0.55)):
        nodes = guesses(once, skill, rng)
        store(db, once, [made_up(once, nodes, method=method, dataset="once")])
        store(db, copied, [made_up(copied, np.tile(nodes, 5), method=method, dataset="copied")])

    def figures(name):
        gap = hbench.compare("a", "b", dataset=name, db=db).metrics[sort]
        rows = hbench.board(name, sort=sort, db=db)
        return [gap.p_value, *gap.interval, *rows[0].interval, *rows[1].interval, rows[1].tied]

    assert figures("copied") == pytest.approx(figures("once"))


@pytest.mark.parametrize("others", [0, 5])
def test_a_hundred_copies_of_one_text_prove_nothing(project, others):
    rows = [("toys0", ["Toys"])] * 100 + [(f"w{n}", ["Men", "Hats"]) for n in range(others)]
    write_table(project.folder / "shop/test.csv", rows)
    for name, label in (("a", "Toys"), ("b", "Men")):
        (project.folder / "p.txt").write_text(f"{label}\n" * len(rows))
        hbench.score("p.txt", dataset="shop/", record=name)
    best, worst = hbench.board("shop/")
    assert (best.run.metrics["accuracy"], worst.tied) == (100 / len(rows), True)
    assert best.interval[0] < 0.3 if others else best.interval is None
    gaps = hbench.compare("a", "b")
    assert min(gaps.metrics[name].p_value for name in ("accuracy", "tree_error", "h_f")) > 0.2
    assert "accuracy" in repr(gaps)


@pytest.mark.parametrize("most", [3, 100])
def test_copies_do_not_make_equal_methods_differ(most):
    rng, claims = np.random.default_rng(most), []
    for _ in range(400):
        originals = np.repeat(np.arange(200), np.minimum(rng.zipf(2, 200), most))
        hits, errors = rng.random((2, 200)) < 0.7, rng.integers(0, 5, (2, 200))
        pairs = (
            [Sample.of(side[None, originals], originals) for side in each]
            for each in (hits, errors)
        )
        claims.append([difference(*pair).p_value < 0.05 for pair in pairs])
    assert np.mean(claims, axis=0).max() <= 0.065
