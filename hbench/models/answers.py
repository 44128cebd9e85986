"""Checking what `predict` returned."""

from typing import Any, NamedTuple

import numpy as np

from hbench.contract import RANKED, Ranking, Selection


class Answer(NamedTuple):
    """Whatever form a method gave it in."""

    ranking: Ranking
    sizes: np.ndarray | None
    """How many of its nodes each document gets, if the method chose that itself."""
    ranked: bool
    """False for plain node ids."""

    @property
    def selected(self) -> np.ndarray:
        """Which ranked nodes the method chose. One that only ranks chose the first."""
        nodes = self.ranking.nodes
        sizes = np.ones(len(nodes), int) if self.sizes is None else self.sizes
        return np.asarray(np.arange(nodes.shape[1]) < sizes[:, None])


class BadAnswer(Exception):
    """`predict` broke the contract."""


def checked_answer(
    answer: Any, documents: int, nodes: int, depth: int = RANKED, sets: bool = False
) -> Answer:
    """With `depth` places, or as many more as a selection takes."""
    answer, sizes = answer if isinstance(answer, Selection) else (answer, None)
    ranked = isinstance(answer, Ranking)
    if sizes is not None and not ranked:
        raise BadAnswer("a Selection holds an hbench.Ranking and a size for each document")
    ids = np.asarray(answer.nodes if ranked else answer)
    if ids.ndim != 1 + ranked or 0 in ids.shape[1:]:
        found = f"a {type(answer).__name__} of shape {ids.shape}" if ids.ndim else repr(answer)[:60]
        raise BadAnswer(
            f"predict returned {found}; it must return one node id for each document, "
            "or hbench.Ranking(nodes, scores) of shape (documents, k)"
        )
    if len(ids) != documents:
        raise BadAnswer(f"predict returned the wrong length: {len(ids)} for {documents} documents")
    if ids.dtype.kind not in "iu":
        kind = "floats" if ids.dtype.kind == "f" else f"values of type {ids.dtype.name}"
        raise BadAnswer(f"predict returned {kind}; node ids are integers")
    unknown = (ids < (-1 if ranked else 0)) | (ids >= nodes)
    if ranked:
        unknown[:, 0] |= ids[:, 0] < 0
    if np.count_nonzero(unknown):
        raise BadAnswer(
            f"predict returned the unknown node id {ids[unknown][0]}; ids run from 0 to {nodes - 1}"
        )
    if not ranked:
        ranking = Ranking(ids[:, None].astype(np.int32), np.zeros((documents, 1)))
        return Answer(ranking, np.ones(documents, int), ranked)
    scores = np.asarray(answer.scores, float)
    _check_order(ids, scores)
    if sizes is not None:
        sizes = _checked_sizes(np.asarray(sizes), ids)
        depth = max(depth, sizes.max(initial=0)) if sets else depth
    if sets:
        _check_distinct(ids[:, :depth])
    return Answer(Ranking(ids[:, :depth].astype(np.int32), scores[:, :depth]), sizes, ranked)


def _checked_sizes(sizes: np.ndarray, ids: np.ndarray) -> np.ndarray:
    if sizes.shape != ids.shape[:1] or sizes.dtype.kind not in "iu":
        raise BadAnswer("the selection's sizes must be one integer for each document")
    if ((sizes < 0) | (sizes > (ids >= 0).sum(axis=1))).any():
        raise BadAnswer("the selection has a size below 0, or above the nodes that it ranks")
    return sizes


def _check_distinct(ids: np.ndarray) -> None:
    """A repeat would count twice in P@k."""
    ordered = np.sort(ids, axis=1)
    if (repeated := (ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] >= 0)).any():
        raise BadAnswer(f"the ranking has node {ordered[:, 1:][repeated][0]} twice in one row")


def _check_order(ids: np.ndarray, scores: np.ndarray) -> None:
    if scores.shape != ids.shape:
        raise BadAnswer(f"the ranking's nodes have shape {ids.shape} and its scores {scores.shape}")
    real = ids >= 0
    if np.count_nonzero(real[:, 1:] > real[:, :-1]):
        raise BadAnswer("the ranking has a node after its padding of -1")
    if np.count_nonzero(np.isnan(scores) & real):
        raise BadAnswer("the ranking has scores that are NaN")
    if np.count_nonzero(real[:, 1:] & (scores[:, 1:] > scores[:, :-1])):
        raise BadAnswer("the ranking is not best first: a score is higher than the one before it")
