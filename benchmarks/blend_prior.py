"""Fit the weights that `blend` starts from, on validation splits only. Prints its PRIOR table."""

import argparse

import numpy as np

from hbench.api.sources import find_problem
from hbench.data.problem import QUESTIONS_FILE, TASK_FILE, load_questions, load_task
from hbench_plugins.blend import Blend
from hbench_plugins.blend.base_models import candidate_features
from hbench_plugins.blend.weights import PRIOR, learned_weights

DOCUMENTS_PER_SET = 1500
WIDEST = 64


def fitted(datasets: list[str], vectorizer: str | None) -> np.ndarray:
    tables = []
    for dataset in datasets:
        problem = find_problem(dataset, "validation")
        if vectorizer and not problem.has_texts:
            continue
        blend = Blend(vectorizer, held_out=0)
        blend.fit(load_task(problem.folder / TASK_FILE))
        questions = load_questions(problem.folder / QUESTIONS_FILE)[:DOCUMENTS_PER_SET]
        vectors = [each.transform(questions) for each in blend.representations]
        candidates, features = candidate_features(blend.base_models, vectors, blend.features)
        padding = (0, 0), (0, WIDEST - candidates.shape[1])
        truth = problem.benchmark.truth[problem.shuffle][:DOCUMENTS_PER_SET]
        padded = (
            np.pad(features, (*padding, (0, 0))),
            np.pad(candidates, padding, constant_values=-1),
        )
        tables.append((*padded, truth))
    features, candidates, truth = map(np.concatenate, zip(*tables, strict=True))
    return learned_weights(features, candidates, truth, np.zeros(features.shape[2]), pull=10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+")
    datasets = parser.parse_args().datasets
    columns = [fitted(datasets, None), *fitted(datasets, "minilm").reshape(2, -1)]
    for key, *weights in zip(PRIOR, *np.round(columns, 2).tolist(), strict=True):
        print(f'    "{key}": {tuple(weights)},')


if __name__ == "__main__":
    main()
