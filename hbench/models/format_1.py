"""Format 1, converted to format 2 as it is read.

It named classes by their modules, and left out the constants of their scores. The table holds both
as they were in 0.2.0, and gives version 1 of each tag. It is frozen: it follows no later change.
"""

import io
import json
from typing import Any, NamedTuple
from zipfile import ZipFile

from hbench.models.archive import Members

Fields = dict[str, Any]


class _Rule(NamedTuple):
    tag: str
    added: Fields | None = None
    renamed: dict[str, str] | None = None


def _object(tag: str, **fields: Any) -> Fields:
    return {"tag": tag, "version": 1, "fields": fields}


_FEATURES = ["beam", "route", "svm", "nearest", "votes", "name", "parent's name", "name covered"]
_FEATURES += ["size", "centroid", "parent", "grandparent"]
_N_GRAMS = [
    _object("n-grams", size=2, of_words=True, min_df=1, weight=0.6, reach=None),
    _object("n-grams", size=4, of_words=False, min_df=2, weight=1.2, reach=None),
    _object("n-grams", size=1, of_words=True, min_df=2, weight=0.6, reach=50),
]
_TABLE = {
    "hbench.kernels.descent.Descent": _Rule("descent"),
    "hbench.kernels.grams.Grams": _Rule("grams"),
    "hbench.kernels.linear.Linear": _Rule("linear"),
    "hbench.kernels.quadratic.Quadratic": _Rule("quadratic"),
    "hbench.kernels.search.DenseIndex": _Rule("dense-index"),
    "hbench.kernels.search.Index": _Rule("index"),
    "hbench.kernels.shortlist.Shortlist": _Rule("shortlist"),
    "hbench.kernels.weighting.TfIdf": _Rule("weighting"),
    "hbench.text.options.TextOptions": _Rule("text-options"),
    "hbench.text.preprocessing.Preprocessor": _Rule(
        "preprocessor", {"stop_words": None, "shortest_character_gram": 3}
    ),
    "hbench.vectors.vectorizer.Vectorizer": _Rule("vectorizer"),
    "hbench_plugins.blend.Blend": _Rule(
        "blend",
        {
            "features": _FEATURES,
            "long_text_weights": {"centroid": 5.0, "parent": 1.0, "grandparent": 0.5},
        },
        {"views": "representations", "panels": "base_models"},
    ),
    "hbench_plugins.blend.panel.Panel": _Rule(
        "base-models",
        {"beam": 8, "neighbours": 20, "proposing_neighbours": 6, "beam_scale": 4.0}
        | {"off_beam_penalty": 1.0, "route_sharpness": 3.0, "vote_power": 3, "cosine_floor": 0.02},
        {"local": "top_down"},
    ),
    "hbench_plugins.blend.views.Lexical": _Rule("lexical", {"kinds": _N_GRAMS}),
    "hbench_plugins.blend.views.Semantic": _Rule("semantic"),
    "hbench_plugins.centroid.Centroid": _Rule("centroid"),
    "hbench_plugins.echo.Echo": _Rule("echo"),
    "hbench_plugins.hsvm.HierarchicalSvm": _Rule("hsvm"),
    "hbench_plugins.knn.NearestNeighbours": _Rule("knn"),
    "hbench_plugins.knn_nb.KnnNaiveBayes": _Rule("knn-nb"),
    "hbench_plugins.majority.Majority": _Rule("majority"),
    "hbench_plugins.online.Online": _Rule("online"),
    "hbench_plugins.ooz.Ooz": _Rule("ooz"),
    "hbench_plugins.pa.PassiveAggressive": _Rule("pa"),
    "hbench_plugins.poly_svm.PolynomialSvm": _Rule("poly-svm"),
    "hbench_plugins.strategies.Flat": _Rule("flat", {"beam": 10}),
    "hbench_plugins.strategies.Global": _Rule("global", {"beam": 10}),
    "hbench_plugins.strategies.PerLevel": _Rule("lcl"),
    "hbench_plugins.strategies.PerNode": _Rule("lcn"),
    "hbench_plugins.strategies.PerParent": _Rule("lcpn"),
    "hbench_plugins.strategies.learners.estimator.EstimatorHead": _Rule(
        "estimator", {"sharpness": 4.0, "least_chance": 1e-6}
    ),
    "hbench_plugins.strategies.learners.heads.Heads": _Rule("estimators"),
    "hbench_plugins.strategies.learners.linear.LinearModel": _Rule(
        "linear-model", {"sharpness": 4.0}
    ),
    "hbench_plugins.strategies.learners.mlp.Network": _Rule("network"),
    "hbench_plugins.svm.Svm": _Rule("svm"),
    "hbench_plugins.two_level_svm.TwoLevelSvm": _Rule("two-level-svm"),
    "hbench_plugins.vectorizers.encoders.Bert": _Rule("bert"),
    "hbench_plugins.vectorizers.encoders.Encoder": _Rule("sentence-transformers"),
    "hbench_plugins.vectorizers.encoders.MiniLm": _Rule("minilm"),
    "hbench_plugins.vectorizers.encoders.Use": _Rule("use"),
    "hbench_plugins.vectorizers.fasttext.FastText": _Rule(
        "fasttext", {"shortest_gram": 3, "longest_gram": 6}
    ),
    "hbench_plugins.vectorizers.tfidf.TfIdf": _Rule("tfidf"),
}


def converted(manifest: Fields, members: Members) -> tuple[Fields, Fields]:
    """The fields of format 2's manifest and state. `members` gains those of the zips within."""
    taxonomy = {name: manifest.pop(name) for name in ("names", "parents")}
    if "model/state.zip" in members:
        classifier = _state("model/state.zip", members)
    elif "model/model.pickle" in members:
        classifier = {"tag": "$pickle", "member": "model/model.pickle"}
    else:
        classifier = {"tag": "$folder", "member": "model/saved/"}
    preprocessor = _state("model/text.zip", members) if "model/text.zip" in members else None
    return (
        manifest | {"taxonomy": taxonomy, "ranked": 10, "tokenizer": 1},
        {"nodes": len(taxonomy["names"]), "preprocessor": preprocessor, "classifier": classifier},
    )


def _state(name: str, members: Members) -> Any:
    members.include(ZipFile(io.BytesIO(members.read(name))), f"{name}/")

    def convert(item: Fields) -> Fields:
        if item.keys() == {"array"}:
            return {"tag": "$array", "member": f"{name}/{item['array']}.npy"}
        if item.keys() == {"pickle"}:
            return {"tag": "$pickle", "member": f"{name}/{item['pickle']}"}
        if item.keys() == {"csr", "shape"}:
            return {"tag": "$csr", "shape": item["shape"], "arrays": item["csr"]}
        if item.keys() == {"class", "state"}:
            return _converted_object(".".join(item["class"]), item["state"])
        return item

    return json.loads(members.read(f"{name}/state.json"), object_hook=convert)


def _converted_object(path: str, fields: Fields) -> Fields:
    if path not in _TABLE:
        raise ValueError(f"{path} is not one of hbench's own classes")
    tag, added, renamed = _TABLE[path]
    fields = {(renamed or {}).get(name, name): value for name, value in fields.items()}
    # One class held either kind of head.
    if tag == "estimators" and any(head["tag"] == "network" for head in fields["heads"]):
        tag = "networks"
    return {"tag": tag, "version": 1, "fields": fields | (added or {})}
