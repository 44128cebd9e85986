"""Giving one level or one node a learner of its own."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

import hbench

Overrides = Mapping[str, hbench.Part]


def learners_by_branch(
    learner: hbench.Part,
    per_level: Overrides | None,
    per_node: Overrides | None,
    levels: np.ndarray,
    nodes: np.ndarray,
    taxonomy: hbench.Taxonomy,
) -> list[tuple[hbench.Part, np.ndarray]]:
    """Each distinct learner, with a mask of the branches whose models are its to train.

    `levels` and `nodes` say where each branch's model stands. Branch 0 has none.
    """
    chosen = np.full(len(levels), json.dumps(_changed({}, learner), sort_keys=True), object)
    places = [(_at_level(key, levels), each) for key, each in _items("per_level", per_level)]
    places += [(_at_node(key, nodes, taxonomy), each) for key, each in _items("per_node", per_node)]
    for mask, change in places:
        for old in set(chosen[mask]):
            new = json.dumps(_changed(json.loads(old), change), sort_keys=True)
            chosen[mask & (chosen == old)] = new
    return [(json.loads(each), chosen == each) for each in sorted(set(chosen[1:]))]


def _items(name: str, overrides: Overrides | None) -> list[tuple[str, hbench.Part]]:
    is_object = isinstance(overrides or {}, Mapping)
    if not is_object or not all(isinstance(v, str | Mapping) for v in (overrides or {}).values()):
        raise hbench.UsageError(
            f'{name} takes a JSON object whose values are like "mlp", {{"C": 2}} or '
            '{"name": "mlp", "epochs": 20}.'
        )
    return [(str(key), change) for key, change in (overrides or {}).items()]


def _changed(learner: dict[str, Any], change: hbench.Part) -> dict[str, Any]:
    """Settings carry over, unless the change names another learner."""
    change = {"name": change} if isinstance(change, str) else dict(change)
    return learner | change if change.get("name") in (None, learner.get("name")) else change


def _at_level(key: str, levels: np.ndarray) -> np.ndarray:
    if not (key.isdecimal() and int(key) in levels[1:]):
        raise hbench.UsageError(f"per_level has {key!r}; levels run from 1 to {levels.max()}.")
    return np.asarray(levels == int(key))


def _at_node(key: str, nodes: np.ndarray, taxonomy: hbench.Taxonomy) -> np.ndarray:
    held = {taxonomy.label(node): node for node in np.unique(nodes[1:]) if node >= 0}
    if key not in held:
        example = f", such as {max(held, key=len)!r}" if held else ""
        raise hbench.UsageError(
            f"per_node has {key!r}, where no model stands. Give a whole path{example}."
        )
    return np.asarray(nodes == held[key])
