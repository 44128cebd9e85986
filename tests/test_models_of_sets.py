"""train and predict on sets of labels, and from a taxonomy alone."""

import numpy as np
import pytest

import hbench
from hbench.data.folds import calibration_folds

TOPICS = ["art", "law", "sea", "tax", "war", "zoo"]


def tagged(count, seed):
    """A topic's word is missing from some of its documents, and strays into others."""
    rng, rows = np.random.default_rng(seed), []
    for _ in range(count):
        labels = rng.choice(TOPICS, rng.integers(1, 4), replace=False).tolist()
        words = [t for t in TOPICS if rng.random() < (0.85 if t in labels else 0.08)]
        rows.append((" ".join([*words, f"w{rng.integers(40)}"]), set(labels)))
    return rows


def test_a_model_gives_a_set_with_a_calibrated_confidence_for_each_label(project):
    dataset = hbench.Dataset.from_texts(train=tagged(1500, 0), validation=tagged(1500, 1))
    training = hbench.train("svm", "m.hb", dataset=dataset, threads=1)
    assert "1,500 held out (micro_f 0.8" in training.calibration
    model, (texts, truth) = hbench.Model("m.hb"), zip(*tagged(1500, 2), strict=True)
    assert model.multilabel

    [both], [[empty]] = model.predict(["sea war w1"]), model.predict([None])
    assert {each.path for each in both} == {("sea",), ("war",)}
    assert empty.confidence <= dataset.splits["train"].labels.mean(axis=0).max() * 1.1
    assert model.predict(["", "sea war w1"], min_confidence=0.5) == [[], both]

    found = zip(model.predict(texts, top=6), truth, strict=True)
    sure, right = np.array([(p.confidence, p.path[0] in t) for row, t in found for p in row]).T
    assert len(sure) > 5 * len(texts)
    assert np.abs(np.bincount((sure * 15).astype(int), sure - right)).sum() / len(sure) < 0.03


def test_the_documents_that_calibrate_are_not_the_methods_validation_split(project):
    file = project.plugin(
        "selects",
        body="multilabel = True",
        fit="assert task.validation is None",
        predict="nodes = np.tile([2, 1, 0], (len(documents), 1))\n"
        "return hbench.Selection(hbench.Ranking(nodes, nodes), np.full(len(nodes), 2))",
    )
    dataset = hbench.Dataset.from_texts(train=tagged(50, 0), validation=tagged(50, 1))
    hbench.train(file, "m.hb", dataset=dataset, threads=1)
    [chosen] = hbench.Model("m.hb", trust=True).predict(["art"])
    assert [each.path for each in chosen] == [("sea",), ("law",)]


BOOK = """id,parent,title,description
1,,Food,
11,1,Bakers,Mix dough and bake bread and cakes in ovens; bread and dough
12,1,Butchers,Cut meat and trim meat and make sausages from meat
2,,Building,
21,2,Roofers,Cover roofs with slate and repair roofs and slate tiles
22,2,Plumbers,Fit pipes and drains and repair pipes and leaking drains
"""


def test_a_code_book_alone_gives_a_model_that_says_what_its_confidences_rest_on(project):
    (project.folder / "book.csv").write_text(BOOK)
    training = hbench.train(
        "centroid", "m.hb", dataset=hbench.Table(taxonomy="book.csv"), threads=1
    )
    assert "rest on 4 phrases" in training.calibration
    [bread], [pipes], [other] = hbench.Model("m.hb").predict(["bread", "leaking pipes", "zzz"])
    assert (bread.path, pipes.path) == (("1", "11"), ("2", "22"))
    assert min(bread.confidence, pipes.confidence) > 1 / 4 >= other.confidence


def test_a_phrase_shares_only_some_words_with_what_the_method_reads():
    tree = hbench.Taxonomy.from_paths(["Pets", f"fish{n} tank{n} pump{n}"] for n in range(100))
    nothing = {"train": hbench.Split([], np.zeros(0, np.int32))}
    [(kept, held)] = calibration_folds(hbench.Dataset(tree, nothing))
    pairs = zip(held.documents, held.labels, strict=True)
    shared = [word in kept.class_texts[leaf] for phrase, leaf in pairs for word in phrase.split()]
    assert np.mean(shared) == pytest.approx(0.5, abs=0.1)
    assert not set(kept.taxonomy.titles) & set(tree.titles)
    with pytest.raises(hbench.UsageError, match="Add descriptions"):
        list(calibration_folds(hbench.Dataset(hbench.Taxonomy.from_paths([["Cats"]]), nothing)))
