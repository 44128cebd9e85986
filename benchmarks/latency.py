"""From one text to its top five, on one thread: `Model.predict` against PECOS and its vectoriser.

Run it in the peers' environment.
"""

import argparse
import os
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from statistics import median

import numpy as np

import hbench
from hbench.text.counts import count_terms
from side_by_side import Table, timed

TOP, TEXTS_PER_TURN = 5, 50
MOST_TIMES_PECOS = {"svm": 1, "blend": 9}

Predict = Callable[[Sequence[str]], object]


def pecos(dataset: hbench.Dataset, folder: str) -> Predict:
    """As in its README, and loaded in the way that is fastest to predict with."""
    from pecos.utils.featurization.text.vectorizers import Vectorizer
    from pecos.xmc import Indexer, LabelEmbeddingFactory
    from pecos.xmc.xlinear.model import XLinearModel

    train = dataset.splits["train"]
    assert not isinstance(train.documents, hbench.Documents), "the data set needs texts"
    documents, descriptions = count_terms(train.documents, dataset.class_texts)
    task = hbench.Task(documents, train.labels, dataset.taxonomy, descriptions)
    task = hbench.with_descriptions(task)
    texts, labels = task.documents.texts, task.label_matrix[:, np.unique(task.label_matrix.indices)]
    vectorizer = Vectorizer.train(texts, config={"type": "tfidf", "kwargs": {}})
    vectors = vectorizer.predict(texts)
    tree = Indexer.gen(LabelEmbeddingFactory.create(labels, vectors))
    XLinearModel.train(vectors, labels, C=tree).save(folder)
    model = XLinearModel.load(folder, is_predict_only=True)
    return lambda texts: model.predict(
        vectorizer.predict(texts, threads=1), only_topk=TOP, threads=1
    )


def ours(method: str, dataset: str, folder: str) -> Predict:
    hbench.train(method, path := f"{folder}/{method}.hbench", dataset=dataset, quiet=True)
    return partial(hbench.Model(path).predict, top=TOP)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", nargs="?", default="icd10-large")
    parser.add_argument("--methods", nargs="+", default=list(MOST_TIMES_PECOS))
    parser.add_argument("--texts", type=int, default=1000)
    options = parser.parse_args()
    os.environ["NUMBA_NUM_THREADS"] = "1"
    dataset = hbench.load_dataset(options.dataset)
    everything = np.random.default_rng(0).permutation(
        np.array(dataset.splits["test"].documents, object)
    )
    texts = everything[: options.texts].tolist()
    with tempfile.TemporaryDirectory() as folder:
        contenders = {"pecos": pecos(dataset, folder)}
        contenders |= {each: ours(each, options.dataset, folder) for each in options.methods}

    # They take turns, so that the machine's drift reaches all.
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for start in range(0, len(texts), TEXTS_PER_TURN):
        for name, predict in contenders.items():
            turn = texts[start : start + TEXTS_PER_TURN]
            times[name] += [1000 * timed(partial(predict, [text])) for text in turn]

    table = Table("Method", "Median ms", "Times PECOS's", "95th percentile", "In a batch")
    for name, predict in contenders.items():
        ratio = median(times[name]) / median(times["pecos"])
        table.add(
            f"`{name}`",
            f"{median(times[name]):.3f}",
            f"{ratio:.2f}x",
            f"{np.quantile(times[name], 0.95):.3f}",
            f"{1000 * timed(partial(predict, everything.tolist())) / len(everything):.4f}",
            met=ratio <= MOST_TIMES_PECOS.get(name, np.inf),
        )
    table.exit()


if __name__ == "__main__":
    main()
