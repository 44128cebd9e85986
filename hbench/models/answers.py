"""Checking what `predict` returned."""

from typing import Any

import numpy as np

from hbench.contract import RANKED, Ranking

Answer = np.ndarray | Ranking


class BadAnswer(Exception):
    """`predict` broke the contract."""


def checked_answer(answer: Any, documents: int, nodes: int) -> Answer:
    """As arrays, and for a ranking only its first ten places."""
    ranked = isinstance(answer, Ranking)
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
    lowest = np.where(np.arange(ids.shape[1]) > 0, -1, 0) if ranked else 0
    if (unknown := (ids < lowest) | (ids >= nodes)).any():
        raise BadAnswer(
            f"predict returned the unknown node id {ids[unknown][0]}; ids run from 0 to {nodes - 1}"
        )
    if not ranked:
        return ids.astype(np.int32)
    scores = np.asarray(answer.scores, float)
    _check_order(ids, scores)
    return Ranking(ids[:, :RANKED].astype(np.int32), scores[:, :RANKED])


def as_ranking(answer: Answer) -> Ranking:
    if isinstance(answer, Ranking):
        return answer
    return Ranking(answer[:, None], np.zeros((len(answer), 1)))


def _check_order(ids: np.ndarray, scores: np.ndarray) -> None:
    if scores.shape != ids.shape:
        raise BadAnswer(f"the ranking's nodes have shape {ids.shape} and its scores {scores.shape}")
    real = ids >= 0
    if (real[:, 1:] > real[:, :-1]).any():
        raise BadAnswer("the ranking has a node after its padding of -1")
    if np.isnan(scores[real]).any():
        raise BadAnswer("the ranking has scores that are NaN")
    if (real[:, 1:] & (scores[:, 1:] > scores[:, :-1])).any():
        raise BadAnswer("the ranking is not best first: a score is higher than the one before it")
