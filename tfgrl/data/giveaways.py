"""Finding features that give the label away."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp

from tfgrl.data.columns import Column
from tfgrl.graph import Graph

# The check samples nodes so as to look at about this many cells, and stops at that many columns.
_CELLS = 4_000_000
_MAX_FEATURES = 8_000


def giveaways(graph: Graph, columns: Sequence[Column] = ()) -> list[str]:
    """The names of the feature columns from which alone a label follows almost perfectly.

    With the nodes sorted by such a column, the label changes far less often than by chance. Only
    training and validation labels are used.
    """
    if graph.features is None or graph.labels is None:
        return []
    features = graph.features[:, :_MAX_FEATURES]
    rows = np.concatenate([graph.labelled("train"), graph.labelled("validation")])
    rows = np.random.default_rng(0).permutation(rows)[: _CELLS // features.shape[1]]
    if len(rows) < 20:
        return []
    cells = features[rows].toarray() if sp.issparse(features) else features[rows]
    names, values = _one_value_per_column(cells, columns)
    order = np.argsort(values, axis=1, kind="stable")
    found = np.zeros(len(names), bool)
    for target in graph.labels.values[rows].reshape(len(rows), -1).T[:20]:
        if graph.labels.task == "regression":
            target = np.searchsorted(np.sort(target), target)
            least, steps = np.ptp(target), np.abs(np.diff(target[order])).sum(axis=1)
            chance = np.abs(np.diff(target)).sum()
        else:
            least, steps = len(np.unique(target)) - 1, (np.diff(target[order]) != 0).sum(axis=1)
            chance = np.count_nonzero(np.diff(target))
        found |= (chance - least >= 8) & (steps - least <= 0.05 * (chance - least))
    return [name for name, leaks in zip(names, found, strict=True) if leaks]


def _one_value_per_column(
    cells: np.ndarray, columns: Sequence[Column]
) -> tuple[list[str], np.ndarray]:
    """Turns one-hot blocks into category numbers, and names the features beyond `columns`."""
    extra = cells.shape[1] - sum(column.width for column in columns)
    columns = [*columns, *(Column(f"feature {number + 1}") for number in range(extra))]
    blocks = np.split(cells, np.cumsum([column.width for column in columns]), axis=1)
    values = [b[:, 0] if b.shape[1] == 1 else b.argmax(axis=1) for b in blocks if b.size]
    return [column.name for column in columns[: len(values)]], np.array(values)
