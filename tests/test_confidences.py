"""What a saved model's confidences mean."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix

import hbench
from support import SHOP, WIDE, corpus, plugin_source

EIGHT = WIDE[::6]
GERMAN = [
    "Ich möchte wissen, wie das Wetter morgen in Berlin wird",
    "Der schnelle braune Fuchs springt über den faulen Hund, die Katze schläft",
    "Was kostet die Fahrkarte nach Hamburg?",
]


def trained(folder, method, train, validation, **options):
    dataset = hbench.Dataset.from_texts(train=train, validation=validation)
    hbench.train(method, folder / "m.hb", dataset=dataset, threads=1, **options)
    return hbench.Model(folder / "m.hb", trust=True)


def plugin(folder, name, **parts):
    (folder / f"{name}.py").write_text(plugin_source(name, **parts))
    return folder / f"{name}.py"


def confidences(model, texts):
    return np.array([best.confidence for [best] in model.predict(texts)])


def calibration_error(model, rows):
    found = [best for [best] in model.predict([text for text, _ in rows])]
    sure = np.array([best.confidence for best in found])
    right = [best.path == tuple(path) for best, (_, path) in zip(found, rows, strict=True)]
    bins = np.minimum(sure * 15, 14).astype(int)
    return np.abs(np.bincount(bins, sure - right)).sum() / len(rows)


def real_rows(file):
    return [(text, path) for text, *path in pd.read_csv(file).itertuples(index=False)]


@pytest.fixture(scope="module")
def lcpn(tmp_path_factory):
    rows = (corpus(EIGHT, 20, seed) for seed in (0, 1))
    return trained(tmp_path_factory.mktemp("lcpn"), "lcpn", *rows)


@pytest.fixture(scope="module")
def clinc(tmp_path_factory, shared):
    path = tmp_path_factory.mktemp("clinc") / "m.hb"
    hbench.train("svm", path, dataset=shared / "data/clinc150", threads=1)
    return hbench.Model(path)


def test_a_text_without_a_known_word_gets_no_more_than_the_class_share(lcpn):
    texts = ["", "  ?! ", "zzqx", "entirely other words", "全く別の言葉"]
    assert max(p.confidence for row in lcpn.predict(texts, top=10) for p in row) <= 1 / 8
    assert [best.path for [best] in lcpn.predict(texts, min_confidence=0.5)] == [()] * len(texts)
    assert confidences(lcpn, [text for text, _ in corpus(EIGHT, 5, seed=2)]).mean() > 0.9


def test_a_document_gets_the_same_alone_and_in_a_batch_and_places_keep_their_order(lcpn):
    texts = [text for text, _ in corpus(EIGHT, 1, seed=3, signal=1)]
    texts += ["", "w1", "aeh0 und noch viele andere fremde worte", "fremd"]
    for text, row in zip(texts, lcpn.predict(texts, top=10), strict=True):
        sure = [each.confidence for each in row]
        assert [p.confidence for p in lcpn.predict([text], top=10)[0]] == pytest.approx(
            sure, abs=1e-5
        )
        assert sure == sorted(sure, reverse=True)
        assert sum(sure) <= 1 + 1e-9


def test_another_language_or_one_common_word_is_unsure_and_one_telling_word_is_not(clinc):
    assert confidences(clinc, [*GERMAN, "is", "what is"]).max() < 0.3
    assert confidences(clinc, ["hello", "what is your name"]).min() > 0.9
    assert [best.path for [best] in clinc.predict(["", "is"], min_confidence=0.8)] == [(), ()]


def test_confidences_hold_on_the_test_split_and_backing_off_keeps_them(clinc, shared):
    rows = real_rows(shared / "data/clinc150/test.csv")
    assert_sure_answers_are_right(clinc, rows)


@pytest.mark.slow
def test_small_data_is_held_out_whole_and_its_confidences_hold(project, shared):
    folder = shared / "data/dbpedia-sample"
    training = hbench.train("svm", "m.hb", dataset=folder, threads=1)
    assert training.held_out > 0.9 * training.documents
    assert_sure_answers_are_right(hbench.Model("m.hb"), real_rows(folder / "test.csv"))


def assert_sure_answers_are_right(model, rows):
    def right(least):
        found = zip(
            model.predict([text for text, _ in rows], min_confidence=least), rows, strict=True
        )
        return [
            p.path == (*true[: len(p.path)],)
            for [p], (_, true) in found
            if (p.confidence or 0) >= 0.9
        ]

    sure, backed_off = right(0), right(0.9)
    assert min(np.mean(sure), np.mean(backed_off)) >= 0.9
    assert len(rows) / 2 < len(sure) < len(backed_off)
    assert calibration_error(model, rows) < 0.03


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 2, 3])
def test_blend_is_calibrated_whatever_weights_its_fits_learn(project, shared, seed):
    folder = shared / "data/clinc150"
    hbench.train("blend", "m.hb", dataset=folder, seed=seed, threads=1)
    assert calibration_error(hbench.Model("m.hb"), real_rows(folder / "test.csv")) < 0.03


def test_scores_that_shift_from_one_fit_to_the_next_stay_calibrated(tmp_path, shared):
    method = plugin(
        tmp_path,
        "shifting",
        top="from hbench_plugins.svm import Svm",
        fit="self.svm, self.shift = Svm(), -len(task.labels) / 500; self.svm.fit(task)",
        predict="nodes, scores = self.svm.predict(documents)\n"
        "return hbench.Ranking(nodes, scores + self.shift)",
    )
    rows = real_rows(shared / "data/clinc150/train.csv")
    model = trained(tmp_path, method, rows[0::4], rows[1::4])
    assert calibration_error(model, rows[2::4]) < 0.03


@pytest.mark.parametrize("method", ["svm", "knn"])
def test_a_model_of_one_class_is_sure(tmp_path, method):
    model = trained(tmp_path, method, *(corpus([("Toys",)], 30, seed) for seed in (0, 1)))
    assert confidences(model, ["toys1 toys2", "", "unknown"]).min() > 0.95


@pytest.mark.parametrize(
    ("method", "params"), [("svm", {"stem": True}), ("svm", {"char_ngrams": 5}), ("blend", {})]
)
@pytest.mark.slow
def test_new_words_that_a_method_can_read_are_not_held_against_it(tmp_path, method, params):
    words = {"Toys": "puzzle marble", "Hats": "bonnet helmet", "Shoes": "sandal slipper"}
    rng = np.random.default_rng(0)
    train, validation = (
        [
            (f"{rng.choice(words[name].split())} item{rng.integers(9)}", [name])
            for name in [*words] * 20
        ]
        for _ in range(2)
    )
    model = trained(tmp_path, method, train, validation, params=params)
    [[hat], [nonsense]] = model.predict(["helmets bonnets", "qzxv wqzx"])
    assert (hat.path, hat.confidence > 0.8, nonsense.confidence <= 1 / 3) == (("Hats",), True, True)


def test_plain_answers_get_their_accuracy_unless_the_text_is_unknown(tmp_path):
    method = plugin(
        tmp_path,
        "plain",
        top="from hbench_plugins.svm import Svm",
        fit="self.svm = Svm(); self.svm.fit(task)",
        predict="return self.svm.predict(documents).nodes[:, 0]",
    )
    model = trained(tmp_path, method, *(corpus(SHOP, 20, seed) for seed in (0, 1)))
    known, unknown = confidences(model, ["toys0 toys1 toys2", "other words"])
    assert known > 0.9 > 1 / 5 >= unknown


def test_a_vector_without_a_known_feature_gets_the_class_share(tmp_path):
    features, taxonomy = list("0123"), hbench.Taxonomy.from_paths([("a",), ("b",), ("c",)])
    labels = np.arange(60) % 3
    split = hbench.Split(hbench.Documents(csr_matrix(np.eye(4)[labels]), features), labels)
    dataset = hbench.Dataset(taxonomy, {"train": split, "validation": split})
    hbench.train("svm", tmp_path / "m.hb", dataset=dataset, threads=1)
    vectors = hbench.Documents(csr_matrix(np.eye(4)), features)
    *known, unknown = confidences(hbench.Model(tmp_path / "m.hb"), vectors)
    assert min(known) > 0.9 > 1 / 3 >= unknown


@pytest.mark.parametrize(
    "change",
    [
        {"weights": [1.0]},
        {"weights": [np.nan] * 7},
        {"spread": 0.0},
        {"rescue": [2.0]},
        {"knots": [0.0], "heights": []},
        {"knots": [0.0, 1.0], "heights": [1.0, 0.0]},
    ],
)
def test_a_calibration_refuses_numbers_that_give_no_probabilities(lcpn, change):
    with pytest.raises(ValueError, match="calibration"):
        replace(lcpn._file.calibration, **change)


def test_a_calibration_refuses_another_models_sizes(lcpn):
    calibration, terms = lcpn._file.calibration, len(lcpn.manifest.vocabulary)
    calibration.validate(lcpn.taxonomy, terms)
    for sizes in [(lcpn.taxonomy, terms + 1), (hbench.Taxonomy.from_paths(WIDE), terms)]:
        with pytest.raises(ValueError, match="another"):
            calibration.validate(*sizes)
