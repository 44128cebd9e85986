"""The conformance checks. Each takes a classifier class, and its docstring is the likely mend.

One that says `multilabel = True` is tried on sets of labels too.
"""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial, wraps
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from hbench.contract import Documents, Ranking, Split, Task
from hbench.discovery.plugins import Plugin
from hbench.labels import Labels, label_pairs, matrix_of_sets
from hbench.metrics import evaluate
from hbench.models.fitted import Fitted
from hbench.records import main_metric
from hbench.taxonomy import Taxonomy
from hbench.text.counts import count_terms, keep_training_terms
from hbench.workers.protocol import Channel, Job
from hbench.workers.seeding import seed_everything

_EVEN = list(product("abc", "xyz"))
_RAGGED = [("a",), ("a", "x"), ("a", "y"), ("b", "x", "only"), ("c",)]
_WIDE = list(product("abcd", "wxyz"))
_EASY_SCORE = 0.8
_DEPTH_ON_SETS = 12


def _check(body: Callable[[Any, bool], None]) -> Callable[[Any], None]:
    """`body` takes the method, and whether to try it on sets."""

    @wraps(body, assigned=("__name__", "__qualname__", "__doc__"))
    def check(method: Any) -> None:
        body(method, False)
        if getattr(method(), "multilabel", False):
            try:
                body(method, True)
            except Exception as error:
                raise AssertionError(f"on sets of labels: {_described(error)}") from error

    del check.__wrapped__  # Its signature is its own.
    return check


@_check
def gives_valid_output(method: Any, sets: bool) -> None:
    """Return a node id for each document, hbench.Ranking(nodes, scores) or hbench.Selection."""
    task, questions, _ = _sample(sets, _WIDE if sets else _EVEN)
    answer = _fitted(method, task).answer(questions)
    if sets and answer.sizes is None and (places := answer.ranking.nodes.shape[1]) < task.depth:
        raise AssertionError(f"the ranking has {places} places, and task.depth is {task.depth}")


@_check
def repeats_for_a_seed(method: Any, sets: bool) -> None:
    """Draw every random number from task.seed."""
    task, questions, _ = _sample(sets, noisy=True)
    first, second = (_answer(_fitted(method, task), questions) for _ in range(2))
    _same(first, second, "two fits with one seed")


@_check
def ignores_batch_and_order(method: Any, sets: bool) -> None:
    """Score each document by itself: fit any weighting or scaling in fit, not in predict."""
    task, questions, _ = _sample(sets, noisy=True)
    fitted = _fitted(method, task)
    whole = _answer(fitted, questions)
    for rows in (np.arange(len(questions))[::-1], *np.arange(0, len(questions), 5)[:, None]):
        expected = Ranking(whole.nodes[rows], whole.scores[rows])
        _same(expected, _answer(fitted, questions[rows]), "a batch and a part of it")


@_check
def survives_saving(method: Any, sets: bool) -> None:
    """Keep the whole model in its declared state, in attributes that pickle, or in save(folder)."""
    task, questions, _ = _sample(sets, noisy=True)
    fitted = _fitted(method, task)
    with tempfile.TemporaryDirectory() as folder:
        fitted.save(method, saved := Path(folder, "model"))
        expected, copy = _answer(fitted, questions), Fitted.load(method, saved)
        _same(expected, _answer(copy, questions), "a model and its saved copy")


@_check
def leaves_its_input_unchanged(method: Any, sets: bool) -> None:
    """Copy counts, labels and texts before you change them."""
    task, questions, _ = _sample(sets)

    def contents() -> list[Any]:
        parts = task.documents, task.descriptions, questions
        copies = [(p.counts.toarray().tolist(), [*(p.texts or ())], [*p.vocabulary]) for p in parts]
        return [
            [each.tolist() for each in label_pairs(task.labels)],
            task.label_matrix.sum(),
            *copies,
        ]

    before = contents()
    _answer(_fitted(method, task), questions)
    _require(contents() == before, "fit or predict changed what it was given")


@_check
def copes_with_a_ragged_tree(method: Any, sets: bool) -> None:
    """Labels may be inner nodes at any depth, and a node may have one child or no documents."""
    task, questions, _ = _sample(sets, _RAGGED, unlabelled=[("d", "empty")])
    _answer(_fitted(method, task), questions)


@_check
def copes_with_one_document_classes(method: Any, sets: bool) -> None:
    """A class may have a single document, so do not split or stratify within each class."""
    task, questions, _ = _sample(sets)
    documents, nodes = label_pairs(task.labels)
    rare = documents[nodes > np.median(nodes)]
    singles = documents[np.unique(nodes, return_index=True)[1]]
    rows = np.union1d(singles, np.setdiff1d(documents, rare))
    task = replace(task, documents=task.documents[rows], labels=task.labels[rows])
    _answer(_fitted(method, task), questions)


@_check
def copes_with_empty_documents(method: Any, sets: bool) -> None:
    """A document may have no known term: do not divide by its length, and still give a node."""
    task, questions, _ = _sample(sets, blanks=["", "?"])
    _answer(_fitted(method, task), questions)


@_check
def learns_an_easy_task(method: Any, sets: bool) -> None:
    """Return ids from task.labels, not their positions. A mere floor sets `learns = False`."""
    task, questions, truth = _sample(sets)
    fitted = _fitted(method, task)
    metric = main_metric(sets)
    score = evaluate(task.taxonomy, truth, fitted.chosen(fitted.answer(questions)))[metric]
    excused = not getattr(fitted.classifier, "learns", True)
    _require(excused or score >= _EASY_SCORE, f"{metric} is {score:.2f} on easy data")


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
    sets: bool,
    paths: Sequence[Sequence[str]] = _EVEN,
    noisy: bool = False,
    unlabelled: Sequence[Sequence[str]] = (),
    blanks: Sequence[str] = (),
) -> tuple[Task, Documents, Labels]:
    """A task, documents to predict, and their labels. Noise makes answers hang on small things."""
    rng, tree = np.random.default_rng(0), Taxonomy.from_paths([*paths, *unlabelled])

    def split(each: int) -> tuple[list[str], Labels]:
        firsts = np.repeat([tree.node(path) for path in paths], each).astype(np.int32)
        nodes = enumerate(firsts.tolist())
        rows = [[n, int(rng.choice(firsts))] if sets and i % 2 else [n] for i, n in nodes]
        texts = []
        for row in rows:
            topics = rng.choice(firsts, 4) if noisy else row * 4
            words = [f"topic{topic}word{rng.integers(4)}" for topic in (*row, *topics)]
            texts.append(" ".join([*words, *(f"filler{n}" for n in rng.integers(30, size=3))]))
        return [*blanks, *texts[len(blanks) :]], matrix_of_sets(rows, len(tree)) if sets else firsts

    (texts, labels), (asked, truth), (held, held_labels) = split(12), split(4), split(4)
    *training, questions, validation = count_terms(texts, [""] * len(tree), asked, held)
    documents, descriptions, questions, validation = keep_training_terms(
        training, questions, validation
    )
    task = Task(documents, labels, tree, descriptions)
    task = replace(task, load_validation=partial(Split, validation, held_labels))
    return replace(task, depth=_DEPTH_ON_SETS) if sets else task, questions, truth


def _fitted(method: Any, task: Task) -> Fitted:
    seed_everything(task.seed)
    return Fitted.fit(method, {}, task)


def _answer(fitted: Fitted, questions: Documents) -> Ranking:
    return fitted.answer(questions).ranking


def _same(first: Ranking, second: Ranking, what: str) -> None:
    nodes = np.array_equal(first.nodes[:, 0], second.nodes[:, 0])
    scores = np.allclose(first.scores[:, 0], second.scores[:, 0], rtol=1e-5, atol=1e-5)
    _require(nodes and scores, f"{what} gave different {'scores' if nodes else 'answers'}")


def _described(error: Exception) -> str:
    return f"{type(error).__name__}: {error}".removeprefix("AssertionError: ")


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
            fault = _described(error)
        channel.send("item", fault)
