"""Each threaded kernel on two threads against one."""

import argparse
from collections.abc import Callable
from functools import partial

import numba

from hbench import kernels
from hbench.api.sources import find_problem
from hbench.data.problem import TASK_FILE, load_task
from side_by_side import Table, median_seconds

LEAST = 1.7


def threaded_kernels(counted: str, with_texts: str) -> dict[str, Callable[[], object]]:
    task, other = (
        load_task(find_problem(d, "test").folder / TASK_FILE) for d in (counted, with_texts)
    )
    weigh, vectors, labels = kernels.weighted_examples(task)
    nodes, some = len(task.taxonomy), vectors[:30_000]
    members, shortlist = kernels.membership(labels, nodes), kernels.Shortlist.fit(vectors, labels)
    rivals = shortlist(vectors, 8)
    problems = vectors, members, kernels.membership(rivals, nodes)
    linear = kernels.Linear(kernels.sum_rows(members, vectors))
    _, short, short_labels = kernels.weighted_examples(other)
    groups = (short_labels, kernels.Shortlist.fit(short, short_labels)(short, 12))
    small = short, *(kernels.membership(each, len(other.taxonomy)) for each in groups)
    quadratic = kernels.train_quadratic_svms(*small)
    texts = list(other.documents.texts or ()) * 4
    grams, _ = kernels.Grams.fit(texts, 4, of_words=False)
    return {
        "TfIdf": partial(weigh, task.documents.counts),
        "sum_rows": partial(kernels.sum_rows, members, vectors),
        "Index.of": partial(kernels.Index.of, vectors, 4000),
        "Index.search": partial(shortlist.index.search, some, 16),
        "Linear.scores": partial(linear.scores, vectors, rivals),
        "train_svms": partial(kernels.train_svms, *problems, epochs=3, prune=0.1),
        "train_quadratic_svms": partial(kernels.train_quadratic_svms, *small),
        "Quadratic.scores": partial(quadratic.scores, short, groups[1]),
        "Grams": partial(grams, texts),
    }


def on_threads(count: int, call: Callable[[], object]) -> None:
    numba.config.NUMBA_NUM_THREADS = count
    call()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shaped", help="The synthetic corpus's task folder.")
    parser.add_argument("wordnet")
    options = parser.parse_args()
    table = Table("Kernel", "One thread, s", "Two, s", "Speed-up")
    for name, call in threaded_kernels(options.shaped, options.wordnet).items():
        one, two = median_seconds([partial(on_threads, count, call) for count in (1, 2)], rounds=5)
        table.add(
            f"`{name}`", f"{one:.3f}", f"{two:.3f}", f"{one / two:.2f}x", met=one >= LEAST * two
        )
    table.exit()


if __name__ == "__main__":
    main()
