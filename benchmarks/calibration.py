"""How far confidences are from accuracy on test splits, through `train` and `Model.predict`."""

import argparse
import tempfile
from itertools import product
from pathlib import Path

import numpy as np

import hbench
from hbench.api.sources import find_source
from side_by_side import Table

BINS, ERROR_LIMIT, SURE = 15, 0.03, 0.9


def calibration_error(confidences: np.ndarray, right: np.ndarray) -> float:
    """The expected calibration error, over bins of equal width."""
    bins = np.minimum(confidences * BINS, BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidences - right)).sum() / len(right))


def best_answers(model: hbench.Model, test: hbench.Split) -> tuple[np.ndarray, np.ndarray]:
    """Their confidences, and which are right."""
    paths, confidences = zip(*(best for [best] in model.predict(test.documents)), strict=True)
    return np.array(confidences), test.labels == list(map(model.taxonomy.node, paths))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+", help="Each needs a test split of its own.")
    parser.add_argument("--methods", nargs="+", default=["svm", "blend", "lcpn", "knn"])
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    sources = list(map(find_source, options.datasets))
    if untested := [source.name for source in sources if "test" not in source.load().splits]:
        parser.error(f"{untested[0]} has no test split of its own")

    seeds = range(options.seeds)
    headings = (f"Seed {seed}" for seed in seeds)
    table = Table(
        "Data set", "Method", *headings, "Accuracy", f"At {SURE} or more", "Right of those"
    )
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "model.hb")
        for source, method in product(sources, options.methods):
            dataset, found = source.load(), []
            for seed in seeds:
                hbench.train(
                    method, file, dataset=dataset, seed=seed, threads=options.threads, quiet=True
                )
                found.append(best_answers(hbench.Model(file, trust=True), dataset.splits["test"]))
            errors = [calibration_error(*each) for each in found]
            confidences, right = map(np.concatenate, zip(*found, strict=True))
            sure = confidences >= SURE
            figures = *errors, right.mean(), sure.mean(), right[sure].sum() / max(sure.sum(), 1)
            cells = (f"{figure:.3f}" for figure in figures)
            table.add(source.name, f"`{method}`", *cells, met=max(errors) < ERROR_LIMIT)
    table.exit()


if __name__ == "__main__":
    main()
