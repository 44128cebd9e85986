"""What a model file holds, and that old ones give the answers that they gave."""

import io
import json
import os
import pickle
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pytest

import hbench
from fixtures.write_models import MODELS, questions
from hbench.models.file import ModelFile
from model_files import FORMAT_1, contents, in_format_2, third_party_installed, written
from support import SHOP, corpus, require, rewritten, until

ANSWERS = json.loads((FORMAT_1 / "answers.json").read_text("utf-8"))
FORMAT_2 = FORMAT_1.with_name("format-2")
ANSWERS_2 = json.loads((FORMAT_2 / "answers.json").read_text("utf-8"))
NEED_TRUST = {"pickled", "saved", "bayes", "grams", "letters", "sklearn", "sklearn-dense"}


@pytest.fixture(scope="module", autouse=True)
def third_party(tmp_path_factory):
    with third_party_installed(tmp_path_factory.mktemp("site")) as folder:
        yield folder


def answers(model):
    found = model.predict(questions(), top=3)
    return [[[" > ".join(each.path), each.confidence] for each in row] for row in found]


def assert_same(found, expected):
    assert [[path for path, _ in row] for row in found] == [[p for p, _ in r] for r in expected]
    confidences = [confidence for row in expected for _, confidence in row]
    assert [each for row in found for _, each in row] == pytest.approx(confidences, abs=1e-5)


@pytest.mark.parametrize(
    "file", [pytest.param(f, marks=[pytest.mark.slow] * ("minilm" in f)) for f in ANSWERS]
)
def test_a_released_model_gives_its_answers_and_so_does_its_copy_in_this_format(file, tmp_path):
    name = Path(file).stem
    if "fasttext" in name or name == "minilm":
        require("sentence_transformers" if name == "minilm" else "gensim", "neural")
    # A loaded model of these cannot save itself: that plugin's `load` only notes the folder.
    copies = [] if MODELS[name][0] == "saved" else [in_format_2(FORMAT_1 / file, tmp_path)]
    for path in [FORMAT_1 / file, *copies]:
        assert_same(answers(hbench.Model(path, trust=name in NEED_TRUST)), ANSWERS[file])
        if name in NEED_TRUST:
            with pytest.raises(hbench.UsageError, match="--trust"):
                hbench.Model(path)


@pytest.mark.parametrize(
    "file", [pytest.param(f, marks=[pytest.mark.slow] * ("minilm" in f)) for f in ANSWERS_2]
)
def test_a_released_model_of_this_format_gives_its_answers(file):
    name = Path(file).stem
    if "fasttext" in name or name == "minilm":
        require("sentence_transformers" if name == "minilm" else "gensim", "neural")
    assert_same(answers(hbench.Model(FORMAT_2 / file, trust=name in NEED_TRUST)), ANSWERS_2[file])


@pytest.mark.parametrize(("method", "second"), [("svm", 0.922), ("blend", 0.25)])
def test_a_released_model_of_sets_gives_its_answers(method, second):
    model = hbench.Model(FORMAT_1.with_name("format-3") / f"{method}.hb")
    [found] = model.predict(["boots0 boots1 hats2 hats0"], top=2)
    assert [each.path for each in found] == [("boots",), ("hats",)]
    assert [each.confidence for each in found] == pytest.approx([1, second], abs=1e-3)


def test_a_file_names_no_module_or_class(tmp_path):
    for name in ("blend", "mlp", "words", "minilm", "fasttext"):
        state = contents(in_format_2(FORMAT_1 / f"models/{name}.hb", tmp_path))["state.json"]
        assert "hbench" not in json.dumps(state)


def test_a_models_scores_do_not_follow_the_codes_constants(tmp_path, monkeypatch):
    from hbench_plugins import blend
    from hbench_plugins.blend.base_models import BaseModels

    path = in_format_2(FORMAT_1 / "models/blend.hb", tmp_path)
    monkeypatch.setitem(blend.FOR_LONG_TEXTS, "centroid", -50)
    monkeypatch.setattr(blend, "PRIOR", dict(reversed(blend.PRIOR.items())))
    for function in (BaseModels.__init__, blend.Lexical.__init__):
        monkeypatch.setattr(function, "__defaults__", (1,) * len(function.__defaults__))
    for each in (path, FORMAT_1 / "models/blend.hb"):
        assert_same(answers(hbench.Model(each)), ANSWERS["models/blend.hb"])


@pytest.mark.slow
def test_the_stop_words_are_the_models_own(project, monkeypatch):
    import stopwordsiso

    hbench.train("centroid", "m.hb", dataset="shop", params={"stop_words": True}, quiet=True)
    monkeypatch.setattr(stopwordsiso, "stopwords", lambda _: {"toys1"})
    [[known]], [[unknown]] = (hbench.Model("m.hb").predict([text]) for text in ("toys1", "zzz"))
    assert known.path == ("Toys",)
    assert known.confidence > unknown.confidence


def test_terms_are_cut_as_they_were_for_every_saved_vocabulary():
    """If this fails, old models score otherwise: see `Manifest.tokenizer`."""
    text = "Don't_stop 3.5kg Straße ǅ ﬁn ＡＢ e\u0301t\u0301 Ёж नमस्ते 東京タワー ไทย a\u00adb x²"
    assert " ".join(hbench.tokenize(text)) == (
        "don t stop 3 5kg strasse dž fin ab ét́ ёж नमस्ते "
        "東 京 タ ワ ー 東京 京タ タワ ワー ไ ท ย ไท ทย a b x2"
    )


def test_titles_and_extra_edges_are_kept(tmp_path):
    parts = contents(in_format_2(FORMAT_1 / "models/svm.hb", tmp_path))
    tree = hbench.Taxonomy(**parts["hbench-model.json"]["taxonomy"])
    titled = hbench.Taxonomy(tree.names, tree.parents, [n.upper() for n in tree.names], [[4, 0]])
    parts["hbench-model.json"]["taxonomy"] = titled.as_dict()
    assert hbench.Model(written(parts, tmp_path / "m.hb")).taxonomy == titled != tree


def test_arrays_can_be_mapped_and_are_still_held_to_their_checksums(tmp_path):
    path = in_format_2(FORMAT_1 / "models/svm.hb", tmp_path)
    file, read = ModelFile(path, False, mapped=True), ModelFile(path, False)
    base = weights = file.fitted.classifier.classes.weights.data
    while isinstance(base, np.ndarray):
        base = base.base
    assert type(base.obj).__name__ == "mmap"
    documents = hbench.Documents(read.fitted.classifier.classes.weights, read.vocabulary.terms)
    assert (file.answer(documents).ranking.scores == read.answer(documents).ranking.scores).all()

    (tmp_path / "m.hb").write_bytes(
        path.read_bytes().replace(weights.tobytes(), bytes(weights.nbytes))
    )
    for mapped in (True, False):
        with pytest.raises(hbench.UsageError, match=r"damaged.*CRC"):
            ModelFile(tmp_path / "m.hb", False, mapped)


def test_a_model_that_was_zipped_again_opens(tmp_path):
    path = in_format_2(FORMAT_1 / "models/lcl.hb", tmp_path)
    with ZipFile(path) as old, ZipFile(tmp_path / "m.hb", "w", ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, old.read(name))
    assert_same(answers(hbench.Model(tmp_path / "m.hb")), ANSWERS["models/lcl.hb"])
    assert ModelFile(tmp_path / "m.hb", False, mapped=True).fitted.classifier.n_models == 3


def test_format_1s_table_is_all_that_it_can_name(tmp_path):
    def foreign(state):
        named = json.dumps({"class": ["hbench_plugins.icd10", "Anything"], "state": {}})
        return rewritten(io.BytesIO(state), {"state.json": lambda _: named})

    for change, cause in ((foreign, "not one of hbench's own"), (lambda s: s[:500], "damaged")):
        (tmp_path / "m.hb").write_bytes(rewritten(FORMAT_1 / "svm.hb", {"model/state.zip": change}))
        with pytest.raises(hbench.UsageError, match=cause):
            hbench.Model(tmp_path / "m.hb")


OPTED_IN = """
from dataclasses import dataclass
import numpy as np
import hbench

@hbench.storable("sizes")
@dataclass
class Sizes:
    def fit(self, task): pass
    def transform(self, documents): return documents.counts.toarray()

@hbench.storable("means", version={version})
@dataclass
class {name}:
    vectorizer: hbench.Part = "sizes"
    vectorize: hbench.Vectorizer = hbench.state()
    classes: hbench.Nodes = hbench.state()
    {means}: dict[int, hbench.Vectors] = hbench.state()
    {more}

    def fit(self, task):
        self.vectorize = hbench.Vectorizer(self.vectorizer).fit(task)
        vectors, self.classes = self.vectorize.transform(task.documents), np.unique(task.labels)
        self.{means} = {{int(c): vectors[task.labels == c].mean(axis=0) for c in self.classes}}

    def predict(self, documents):
        means = np.array([self.{means}[each] for each in self.classes])
        return self.classes[(self.vectorize.transform(documents) @ means.T).argmax(axis=1)]

@hbench.hookimpl
def hbench_classifiers(): return {{"means": {name}}}

@hbench.hookimpl
def hbench_vectorizers(): return {{"sizes": Sizes}}
"""
UPGRADE = """limit: float = hbench.state(0.5)

    @staticmethod
    def upgrade_state(version, fields):
        return {name.replace("means", "centres"): value for name, value in fields.items()}
"""


@pytest.mark.slow
def test_a_plugin_that_opts_in_needs_no_trust_and_can_be_renamed_and_extended(project):
    first = OPTED_IN.format(version=1, name="Means", means="means", more="")
    project.install("means", first)
    project.run("train", "means", "-d", "shop", "-o", "m.hb")
    assert not any(name.startswith("pickles") for name in contents(project.folder / "m.hb"))
    before = project.run("predict", "m.hb", "shop/test.csv").out
    assert before.count("Toys") == 8

    site = project.folder / "site-packages"
    (site / "means.py").unlink()
    (site / "moved.py").write_text(
        OPTED_IN.format(version=2, name="B", means="centres", more=UPGRADE)
    )
    (site / "means-1.2.dist-info/entry_points.txt").write_text("[hbench]\nmeans = moved\n")
    assert project.run("predict", "m.hb", "shop/test.csv").out == before
    (site / "means-1.2.dist-info/entry_points.txt").unlink()
    assert "not installed: 'means', of means" in project.refusal("predict", "m.hb", "shop/test.csv")


@pytest.mark.slow
def test_a_model_of_a_file_needs_trust_and_its_pickle_stands_alone(project):
    source = OPTED_IN.format(version=1, name="Means", means="means", more="")
    (project.folder / "alone.py").write_text(source)
    hbench.train("alone.py", "m.hb", dataset="shop", params={"vectorizer": "alone.py"}, quiet=True)
    with pytest.raises(hbench.UsageError, match="--trust"):
        hbench.Model("m.hb")
    assert "alone" not in sys.modules
    Path("m.pickle").write_bytes(pickle.dumps(hbench.Model("m.hb", trust=True)))
    Path("m.hb").unlink()
    script = "import pickle; print(pickle.load(open('../m.pickle', 'rb')).predict(['toys1']))"
    assert b"Toys" in subprocess.check_output([sys.executable, "-c", script], cwd="shop")


@pytest.mark.parametrize("name", ["words", "grams", "saved", "pickled", "blend"])
def test_a_model_can_be_pickled_after_it_has_predicted(name):
    model = hbench.Model(FORMAT_1 / f"models/{name}.hb", trust=True)
    expected, pickled = answers(model), pickle.dumps(model)
    del model
    assert answers(pickle.loads(pickled)) == expected


@pytest.mark.slow
def test_what_a_plugin_saves_itself_comes_back_on_trust(project):
    hbench.train("saved", "m.hb", dataset="shop", quiet=True)
    with pytest.raises(hbench.UsageError, match="--trust"):
        hbench.Model("m.hb")
    found = hbench.Model("m.hb", trust=True).predict([text for text, _ in corpus(SHOP, 1, 7)])
    assert [best.path for [best] in found] == SHOP


def test_only_a_plugins_own_load_needs_the_temporary_folder(project, monkeypatch):
    (scratch := project.folder / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    model = hbench.Model(saved := FORMAT_1 / "models/saved.hb", trust=True)
    assert list(scratch.iterdir())
    del model
    scratch.rmdir()

    assert hbench.Model(FORMAT_1 / "models/pickled.hb", trust=True).predict(["toys1"])
    with pytest.raises(hbench.UsageError, match=r"Cannot unpack .*: No such file.* TMPDIR"):
        hbench.Model(saved, trust=True)


@pytest.mark.parametrize("name", ["svm", "saved"])
def test_a_stopped_prediction_leaves_nothing_behind(project, third_party, name):
    (scratch := project.folder / "scratch").mkdir()
    os.mkfifo("lines.txt")
    project.env |= {"TMPDIR": str(scratch), "PYTHONPATH": str(third_party)}
    process = project.start("predict", FORMAT_1 / f"models/{name}.hb", "lines.txt", "--trust")
    with Path("lines.txt").open("w"):  # It opens its input once the model is loaded.
        process.send_signal(signal.SIGTERM)
        until(lambda: process.poll() is not None)
    assert "Traceback" not in process.communicate()[1]
    assert list(scratch.iterdir()) == []
