"""The conformance checks. Each takes a classifier class, and its docstring is the likely mend."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from hbench.contract import Documents, Ranking, Task
from hbench.discovery.plugins import Plugin
from hbench.models.fitted import Fitted
from hbench.taxonomy import Taxonomy
from hbench.text.counts import count_terms, keep_training_terms
from hbench.workers.protocol import Channel, Job
from hbench.workers.seeding import seed_everything

_EVEN = list(product("abc", "xyz"))
_RAGGED = [("a",), ("a", "x"), ("a", "y"), ("b", "x", "only"), ("c",)]
_EASY_ACCURACY = 0.8


def gives_valid_output(method: Any) -> None:
    """Return an integer node id for each document, or hbench.Ranking(nodes, scores)."""
    task, questions, _ = _sample()
    _answer(_fitted(method, task), task, questions)


def repeats_for_a_seed(method: Any) -> None:
    """Draw every random number from task.seed."""
    task, questions, _ = _sample(noisy=True)
    first, second = (_answer(_fitted(method, task), task, questions) for _ in range(2))
    _same(first, second, "two fits with one seed")


def ignores_batch_and_order(method: Any) -> None:
    """Score each document by itself: fit any weighting or scaling in fit, not in predict."""
    task, questions, _ = _sample(noisy=True)
    fitted = _fitted(method, task)
    whole = _answer(fitted, task, questions)
    for rows in (np.arange(len(questions))[::-1], *np.arange(0, len(questions), 5)[:, None]):
        expected = Ranking(whole.nodes[rows], whole.scores[rows])
        _same(expected, _answer(fitted, task, questions[rows]), "a batch and a part of it")


def survives_saving(method: Any) -> None:
    """Keep the whole model in its declared state, in attributes that pickle, or in save(folder)."""
    task, questions, _ = _sample(noisy=True)
    fitted = _fitted(method, task)
    with tempfile.TemporaryDirectory() as folder:
        fitted.save(method, saved := Path(folder, "model"))
        expected, copy = _answer(fitted, task, questions), Fitted.load(method, saved)
        _same(expected, _answer(copy, task, questions), "a model and its saved copy")


def leaves_its_input_unchanged(method: Any) -> None:
    """Copy counts, labels and texts before you change them."""
    task, questions, _ = _sample()

    def contents() -> list[Any]:
        parts = task.documents, task.descriptions, questions
        copies = [(p.counts.toarray().tolist(), [*(p.texts or ())], [*p.vocabulary]) for p in parts]
        return [task.labels.tolist(), *copies]

    before = contents()
    _answer(_fitted(method, task), task, questions)
    _require(contents() == before, "fit or predict changed what it was given")


def copes_with_a_ragged_tree(method: Any) -> None:
    """Labels may be inner nodes at any depth, and a node may have one child or no documents."""
    task, questions, _ = _sample(_RAGGED, unlabelled=[("d", "empty")])
    _answer(_fitted(method, task), task, questions)


def copes_with_one_document_classes(method: Any) -> None:
    """A class may have a single document, so do not split or stratify within each class."""
    task, questions, _ = _sample()
    _, singles = np.unique(task.labels, return_index=True)
    rows = np.union1d(singles, np.flatnonzero(task.labels <= np.median(task.labels)))
    task = replace(task, documents=task.documents[rows], labels=task.labels[rows])
    _answer(_fitted(method, task), task, questions)


def copes_with_empty_documents(method: Any) -> None:
    """A document may have no known term: do not divide by its length, and still give a node."""
    task, questions, _ = _sample(blanks=["", "?"])
    _answer(_fitted(method, task), task, questions)


def learns_an_easy_task(method: Any) -> None:
    """Return ids from task.labels, not their positions. A mere floor sets `learns = False`."""
    task, questions, truth = _sample()
    fitted = _fitted(method, task)
    accuracy = (_answer(fitted, task, questions).nodes[:, 0] == truth).mean()
    excused = not getattr(fitted.classifier, "learns", True)
    _require(excused or accuracy >= _EASY_ACCURACY, f"accuracy is {accuracy:.2f} on easy data")


CHECKS: tuple[Callable[[Any], None], ...] = (
    gives_valid_output,
    repeats_for_a_seed,
    ignores_batch_and_order,
    survives_saving,
    leaves_its_input_unchanged,
    copes_with_a_ragged_tree,
    copes_with_one_document_classes,
    copes_with_empty_documents,
    learns_an_easy_task,
)


def _sample(
    paths: Sequence[Sequence[str]] = _EVEN,
    noisy: bool = False,
    unlabelled: Sequence[Sequence[str]] = (),
    blanks: Sequence[str] = (),
) -> tuple[Task, Documents, np.ndarray]:
    """A task, documents to predict, and their labels. Noise makes answers hang on small things."""
    rng, tree = np.random.default_rng(0), Taxonomy.from_paths([*paths, *unlabelled])

    def split(each: int) -> tuple[list[str], np.ndarray]:
        labels = np.repeat([tree.node(path) for path in paths], each).astype(np.int32)
        texts = []
        for label in labels:
            topics = rng.choice(labels, 4) if noisy else [label] * 4
            words = [f"topic{topic}word{rng.integers(4)}" for topic in (label, *topics)]
            texts.append(" ".join([*words, *(f"filler{n}" for n in rng.integers(30, size=3))]))
        return [*blanks, *texts[len(blanks) :]], labels

    (texts, labels), (asked, truth) = split(12), split(4)
    *training, questions = count_terms(texts, [""] * len(tree), asked)
    documents, descriptions, questions = keep_training_terms(training, questions)
    return Task(documents, labels, tree, descriptions), questions, truth


def _fitted(method: Any, task: Task) -> Fitted:
    seed_everything(task.seed)
    return Fitted.fit(method, {}, task)


def _answer(fitted: Fitted, task: Task, questions: Documents) -> Ranking:
    return fitted.answer(questions).ranking


def _same(first: Ranking, second: Ranking, what: str) -> None:
    nodes = np.array_equal(first.nodes[:, 0], second.nodes[:, 0])
    scores = np.allclose(first.scores[:, 0], second.scores[:, 0], rtol=1e-5, atol=1e-5)
    _require(nodes and scores, f"{what} gave different {'scores' if nodes else 'answers'}")


def _require(holds: Any, fault: str) -> None:
    if not holds:
        raise AssertionError(fault)


@dataclass(frozen=True)
class ChecksJob(Job[None]):
    """Sends each check's fault or None as an item, so if the worker dies, the next is to blame."""

    function = f"{__name__}:run_checks"

    plugin: Plugin
    method: str
    params: dict[str, Any]
    first: int


def run_checks(job: ChecksJob, channel: Channel) -> None:
    constructor = job.plugin.registry("classifiers")[job.method]
    channel.send("imported")
    for check in CHECKS[job.first :]:
        fault = None
        try:
            check(partial(constructor, **job.params))
        except Exception as error:
            fault = f"{type(error).__name__}: {error}".removeprefix("AssertionError: ")
        channel.send("item", fault)
