"""Plugins on documents with several labels, and the validation data that any plugin may read."""

import json
from itertools import combinations

import numpy as np
import pytest

import hbench
from servers import Cluster
from support import SHOP, corpus, write_table

TOPICS = "art", "law", "sea", "war"
SETS = [*combinations(TOPICS, 1), *combinations(TOPICS, 2)]
# A node scores 1 if the text names it.
RANK = """
named = np.array([[name in text.split() for name in self.names] for text in documents.texts])
nodes = np.argsort(~named, axis=1, kind="stable")
ranking = hbench.Ranking(nodes, np.take_along_axis(named, nodes, axis=1).astype(float))
"""
NAMES = "self.names = task.taxonomy.names"


@pytest.fixture
def news(project):
    """Each text names its labels and its split."""
    (project.folder / "news").mkdir()
    for split, each in {"train": 4, "validation": 3, "test": 2}.items():
        rows = [
            {"text": f"{' '.join(labels)} {split} n{n}", "labels": labels}
            for n, labels in enumerate(SETS * each)
        ]
        (project.folder / f"news/{split}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return hbench.Table("news", lists="sets")


def submit(*methods, **options):
    runs = hbench.submit(*methods, threads=1, **options)
    assert [run.error for run in runs] == [None] * len(runs)
    return runs


def test_each_kind_of_plugin_is_given_its_form_of_the_task_and_scored_as_sets(
    project, news, capsys
):
    fit = f"{NAMES}; print(len(task.documents), task.labels.ndim, task.label_matrix.nnz)"
    sets = {"body": "multilabel = True", "fit": fit}
    unchanged, ranks, selects, one = submit(
        project.plugin("unchanged", fit=fit, predict=f"{RANK}return ranking"),
        project.plugin("ranks", **sets, predict=f"{RANK}return ranking"),
        project.plugin(
            "selects", **sets, predict=f"{RANK}return hbench.Selection(ranking, [3] * len(nodes))"
        ),
        project.plugin("one", fit=fit, predict=f"{RANK}return nodes[:, 0]"),
        dataset=news,
    )
    assert (unchanged.log.split()[:3], ranks.log.split()[:3]) == (
        ["64", "1", "64"],
        ["40", "2", "64"],
    )
    assert unchanged.metrics["micro_f"] == ranks.metrics["micro_f"] == 1
    assert selects.metrics["micro_precision"] == pytest.approx(16 / 30)
    assert (one.metrics["micro_recall"], "p_at_1" in one.metrics) == (10 / 16, False)
    assert ranks.validation
    assert "ranks on news: micro_f 1.000" in capsys.readouterr().err


@pytest.mark.parametrize("split", ["validation", "test"])
def test_the_scored_split_never_reaches_fit(project, news, split):
    fit = f"""
    {NAMES}
    held = task.validation.documents.texts if task.validation else []
    print(*{{text.split()[-2] for text in [*task.documents.texts, *held]}})
    """
    file = project.plugin("spy", body="multilabel = True", fit=fit, predict=f"{RANK}return ranking")
    [run] = submit(file, dataset=news, split=split)
    assert set(run.log.split()) == {"train", "validation"} - {split}
    assert run.metrics["micro_f"] == 1


def test_new_validation_data_is_run_again_only_by_a_method_that_read_it(project):
    files = [
        project.plugin("reads", fit="print(len(task.validation))"),
        project.plugin("keeps", fit="self.task = task"),
    ]
    ids = []
    for seed in (2, 2, 3):
        write_table(project.folder / "shop/validation.csv", corpus(SHOP, 2, seed))
        runs = submit(*files, dataset="shop", resume=True)
        ids.append([run.id for run in runs])
    assert ids == [[1, 2], [1, 2], [3, 2]]
    assert (runs[0].log, runs[1].validation) == ("10\n", None)


@pytest.mark.slow
def test_a_cluster_and_scale_take_sets(project, news):
    file = project.plugin("ranks", fit=NAMES, predict=f"{RANK}return ranking")
    with Cluster(project.folder / "cluster") as cluster:
        cluster.add_workers(1)
        scaling = hbench.scale(file, dataset=news, scheduler=cluster.address)
    [[run]] = (growth.runs for growth in scaling.growths)
    assert (run.metrics["micro_f"], bool(run.validation), scaling.classes) == (1, True, 4)
    assert "ranks" in str(scaling)


def test_tuning_on_sets_goes_by_micro_f_and_may_search_the_thresholds(project, news):
    file = project.plugin("ranks", fit=NAMES, predict=f"{RANK}return ranking")
    grid = {"thresholds": ["global", "per-label"]}
    tuned = hbench.tune(file, dataset=news, grid=grid, threads=1)
    assert (tuned.metric, tuned.tried, tuned.test.metrics["micro_f"]) == ("micro_f", 2, 1)
    assert [run.params for run in tuned.validation] == [{}, {"thresholds": "per-label"}]
    with pytest.raises(hbench.UsageError, match="is for sets of labels"):
        hbench.submit("majority", dataset="shop", params={"thresholds": "per-label"})


class Centroids:
    multilabel = True

    def fit(self, task):
        self.depth = task.depth
        self.centroids = (task.label_matrix.T @ task.documents.counts).toarray()
        self.centroids /= self.centroids.sum(axis=1, keepdims=True) + 1

    def predict(self, documents):
        scores = documents.counts @ self.centroids.T
        nodes = (-scores).argsort(axis=1, kind="stable")[:, : self.depth]
        return hbench.Ranking(nodes, np.take_along_axis(scores, nodes, axis=1))


class Shallow(Centroids):
    def predict(self, documents):
        return hbench.Ranking(*(each[:, :10] for each in super().predict(documents)))


class ChoosesTooMany(Centroids):
    def predict(self, documents):
        return hbench.Selection(super().predict(documents), [5] * len(documents))


class ReadsOneLabel(Centroids):
    def fit(self, task):
        len(task.labels)
        super().fit(task)


@pytest.mark.parametrize(
    ("method", "check", "fault"),
    [
        (Shallow, "gives_valid_output", "task.depth"),
        (ChoosesTooMany, "learns_an_easy_task", "micro_f is 0"),
        (ReadsOneLabel, "gives_valid_output", "length is ambiguous"),
    ],
)
def test_the_checks_try_a_multilabel_method_on_sets(method, check, fault):
    [check] = [each for each in hbench.CHECKS if each.__name__ == check]
    check(Centroids)
    with pytest.raises(Exception, match=fault):
        check(method)
