"""A damaged model ends in a refusal or a valid answer, and never runs code.

To see reads out of range that do not crash, set NUMBA_BOUNDSCHECK=1 and a new NUMBA_CACHE_DIR.
"""

import copy
import random
import sys
from functools import cache, reduce
from operator import getitem

import numpy as np
import pytest

import hbench
from fixtures.write_models import METHODS, questions
from hbench.models import installed
from model_files import FORMAT_1, contents, in_format_2, written
from support import require

MANIFEST, STATE = "hbench-model.json", "state.json"
ODD = [None, True, -1, 0, 1, 3, 10**6, 2**31, 2**70, -0.5, 1e30, np.inf, np.nan, "", [], {}, [-1]]
ODD += ["canary", "canary.py", "canary:Class", {"tag": "canary", "version": 1, "fields": {}}]
ODD += [{"tag": tag, "member": STATE} for tag in ("$pickle", "$folder", "$array")]


@pytest.fixture(autouse=True)
def canary(tmp_path, monkeypatch):
    """A module that a file could name, in the working folder and on the path."""
    (tmp_path / "canary.py").write_text("open('imported', 'w').close()")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(installed, "installed_plugins", cache(installed.installed_plugins))
    yield
    assert not (tmp_path / "imported").exists()
    assert "canary" not in sys.modules


def members_of(name, folder):
    return contents(in_format_2(FORMAT_1 / f"models/{name}.hb", folder))


def places(value, path=()):
    """The path to each value within, but for the later items of a long list."""
    items = enumerate(value[:3]) if isinstance(value, list) else ()
    for key, each in value.items() if isinstance(value, dict) else items:
        yield (*path, key)
        yield from places(each, (*path, key))


def damage_a_field(members, rng):
    name = rng.choice([STATE, STATE, STATE, MANIFEST])
    tree = members[name] = copy.deepcopy(members[name])
    (*above, key), other = rng.choices(list(places(tree)), k=2)
    holder = reduce(getitem, above, tree)
    if (lot := rng.random()) < 0.1:
        del holder[key]
    elif lot < 0.3:
        holder[key] = copy.deepcopy(reduce(getitem, other, tree))
    elif lot < 0.5 and type(holder[key]) is int:
        holder[key] += rng.choice([-1, 1, 1000])
    else:
        holder[key] = rng.choice(ODD)


def damage_an_array(members, rng):
    name, other = rng.choices([name for name in members if name.endswith(".npy")], k=2)
    array = members[name] = members[name].copy()
    if array.size and rng.random() < 0.6:
        floats = [-1, 0, 3e38, -3e38, 1e-44, np.nan]
        integers = [-(2**31), -2, -1, 0, int(array.max()), int(array.max()) + 1, 10**6, 2**31 - 1]
        place = rng.choice([rng.randrange(array.size), slice(None)])
        array.flat[place] = rng.choice(floats if array.dtype.kind == "f" else integers)
        return
    reshaped = [array[:0], array[:-1], array[::-1], array.T, array[None], array[..., :-1]]
    retyped = [array.astype(kind) for kind in ("i1", "u8", "f8", ">f4", "c8", "U3", bool)]
    members[name] = rng.choice([*reshaped, *retyped, np.repeat(array, 2, 0), members[other]])


def outcome(path):
    try:
        model = hbench.Model(path)
        found = model.predict(questions(), top=3, min_confidence=0.3)
    except hbench.UsageError as refusal:
        assert path.name in str(refusal) or "word vectors" in str(refusal)
        assert "index is out of bounds" not in str(refusal)  # numba's own words, when it checks.
        return "refused"
    assert len(found) == len(questions())
    for each in (each for row in found for each in row if each.path):
        assert model.taxonomy.node(each.path) >= 0
        assert 0 <= each.confidence <= 1 + 1e-6
    return "answered"


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("trials", [20, pytest.param(300, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", [*METHODS, "words", "mlp", "exact", "blend-fasttext"])
def test_any_damage_ends_in_a_refusal_or_a_valid_answer(tmp_path, name, trials):
    if "fasttext" in name:
        require("gensim", "neural")
    sound, rng, outcomes = members_of(name, tmp_path), random.Random(f"{name} {trials}"), []
    for _ in range(trials):
        members = dict(sound)
        rng.choice([damage_a_field, damage_an_array])(members, rng)
        outcomes.append(outcome(written(members, tmp_path / "m.hb")))
    assert outcomes.count("refused") > trials / 3


def test_damaged_bytes_are_refused_or_change_nothing(tmp_path):
    rng, path = random.Random(0), tmp_path / "m.hb"
    for sound in (FORMAT_1 / "models/ooz.hb", in_format_2(FORMAT_1 / "models/ooz.hb", tmp_path)):
        expected, refused = hbench.Model(sound).predict(questions()), 0
        for trial in range(60):
            content = bytearray(sound.read_bytes())
            content[rng.randrange(len(content))] ^= 1 << rng.randrange(8)
            path.write_bytes(content)
            try:
                assert hbench.Model(path, mmap=bool(trial % 2)).predict(questions()) == expected
            except hbench.UsageError:
                refused += 1
        assert refused > 30


FIELDS = (STATE, "classifier", "fields")
VECTORIZER = (*FIELDS, "vectorize", "fields")


@pytest.mark.parametrize(
    ("name", "path", "value", "cause"),
    [
        ("svm", (MANIFEST, "format"), 3, "newer hbench"),
        ("svm", (STATE, "classifier", "version"), 2, "newer.*version 2 of 'svm'"),
        ("svm", (STATE, "classifier", "tag"), "knn", "expected svm, got knn"),
        ("svm", (MANIFEST, "more"), 1, "unknown field `more`"),
        ("svm", (*FIELDS, "predict"), 1, "svm has the unknown field 'predict'"),
        ("svm", (*FIELDS, "shortlist"), "many", r"svm\.shortlist: Expected `int \| null`"),
        ("svm", (*FIELDS, "group"), np.zeros(3), r"svm\.group: expected int32 or int64"),
        ("svm", (*FIELDS, "group"), np.array([99]), r"svm\.group: .* not from -1 to 10"),
        ("svm", (*FIELDS, "weigh", "fields", "idf"), np.ones(3), "expected vectors over 3 terms"),
        ("knn", (*FIELDS, "index", "fields", "effort"), -1, "effort must be above 0"),
        ("knn", (*FIELDS, "index", "fields", "postings", "shape", 1), 10**9, "each neighbour"),
        ("poly-svm", (*FIELDS, "quadratic", "fields", "duals", "shape", 1), 999, "support vector"),
        ("svm", (MANIFEST, "plugin"), {"target": "canary.py"}, "--trust"),
        ("svm", (MANIFEST, "plugin"), {"target": "canary", "package": "canary"}, "not installed"),
        ("flat", VECTORIZER, {"part": "canary.py"}, "lacks the field 'inner'"),
        ("flat", VECTORIZER, {"part": "canary.py", "inner": None}, r"vectorizer\.inner"),
        ("flat", (*VECTORIZER, "key"), "../..", r"vectorizer\.key"),
        ("minilm", (*VECTORIZER, "inner", "fields", "trust_remote_code"), True, "--trust"),
    ],
)
def test_a_refusal_names_its_cause(tmp_path, name, path, value, cause):
    members = members_of(name, tmp_path)
    if isinstance(value, np.ndarray):
        members["new.npy"], value = value, {"tag": "$array", "member": "new.npy"}
    reduce(getitem, path[:-1], members)[path[-1]] = value
    with pytest.raises(hbench.UsageError, match=cause):
        hbench.Model(written(members, tmp_path / "m.hb")).predict(["toys1"])
