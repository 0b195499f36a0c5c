"""Dividing the labelled nodes into training, validation and test sets."""

import numpy as np

from tfgrl.graph.labels import Labels

SPLITS = ("train", "validation", "test")


def draw_splits(
    labels: Labels,
    *,
    validation: float = 0.2,
    test: float = 0.2,
    seed: int = 0,
    among: np.ndarray | None = None,
) -> dict[str, np.ndarray]:
    """Draws a stratified split of the labelled nodes, or of the rows `among`.

    Every class keeps a training node. A class's second node goes to validation and its third to
    test, so that a rare class is in all three sets.
    """
    rows = np.flatnonzero(labels.known) if among is None else among
    rows = np.random.default_rng(seed).permutation(rows)
    strata = _strata(labels.take(rows))
    order = np.argsort(strata, kind="stable")
    rows, strata = rows[order], strata[order]
    rank = np.arange(len(rows)) - np.searchsorted(strata, strata)
    size = np.bincount(strata)[strata]

    def share(fraction: float, available: np.ndarray) -> np.ndarray:
        return np.minimum(np.maximum(np.round(fraction * size), fraction > 0), available)

    validation_end = share(validation, size - 1)
    test_end = validation_end + share(test, size - 1 - validation_end)
    part = np.select([rank < validation_end, rank < test_end], [1, 2], 0)
    return {name: np.sort(rows[part == number]) for number, name in enumerate(SPLITS)}


def _strata(labels: Labels) -> np.ndarray:
    """A node's class; with multiple labels its rarest one; for regression a single stratum."""
    if labels.task == "classification":
        return labels.values
    if labels.task == "regression":
        return np.zeros(len(labels.values), dtype=int)
    rarity = labels.values / np.maximum(labels.values.sum(axis=0), 1)
    return np.where(labels.values.any(axis=1), rarity.argmax(axis=1) + 1, 0)
