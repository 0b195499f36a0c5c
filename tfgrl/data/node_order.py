"""Giving each id of an edge file its row in the graph, on one side or two."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tfgrl.data import column_names as usual
from tfgrl.data.cells import NUMBER, matches, positions
from tfgrl.data.edge_file import Edges
from tfgrl.errors import InputError


class Order(NamedTuple):
    """The graph's ids, each edge's ends as rows, and the target side of a bipartite graph."""

    ids: np.ndarray
    sources: np.ndarray
    targets: np.ndarray
    is_target: np.ndarray | None


def order_nodes(path: Path, edges: Edges, listed: pa.Array | None, bipartite: bool | None) -> Order:
    """The `listed` nodes first, then the others as they first appear in the edge file."""
    listed = pa.array([], pa.string()) if listed is None else listed
    never = 2 * len(edges.sources)
    # Where each id is first a source and first a target, counting cells in reading order.
    first = np.full((2, len(edges.ids)), never)
    np.minimum.at(first[0], edges.sources, np.arange(0, never, 2))
    np.minimum.at(first[1], edges.targets, np.arange(1, never, 2))
    as_source, as_target = first < never
    shared = as_source & as_target
    rows = positions(edges.ids, listed)
    if bipartite is None and shared.any():
        _check_one_kind(path, edges, shared, all_listed=bool((rows >= 0).all()))
    # A number in the node file is a source's id even if only a target has it in the edge file.
    apart = bipartite and (shared.any() or matches(edges.ids.filter(as_target), NUMBER).any())
    if apart:
        rows = np.concatenate([rows, np.full(len(rows), -1)])
        appears, targets = first.ravel(), edges.targets + len(edges.ids)
    else:
        appears, targets = first.min(axis=0), edges.targets
    others = np.flatnonzero((rows < 0) & (appears < never))
    others = others[np.argsort(appears[others])]
    rows[others] = len(listed) + np.arange(len(others))
    ids = pa.concat_arrays([listed, edges.ids.take(others % max(len(edges.ids), 1))])
    rows = rows.astype(np.int32)
    sources, targets = rows[edges.sources], rows[targets]
    is_target = None
    if bipartite or (bipartite is None and len(targets) and not shared.any()):
        is_target = np.zeros(len(ids), bool)
        is_target[targets] = True
    return Order(ids.to_numpy(zero_copy_only=False), sources, targets, is_target)


def _check_one_kind(path: Path, edges: Edges, shared: np.ndarray, all_listed: bool) -> None:
    """Refuses to merge ids that may be equal only because two things are numbered alike."""
    if edges.names is None or usual.one_kind(*edges.names):
        return
    if all_listed and not usual.two_kinds(*edges.names):
        return
    ids = edges.ids.filter(shared)
    numeric = matches(ids, NUMBER)
    if numeric.mean() >= 0.5:
        raise InputError(
            f"{path}: columns {edges.names[0]!r} and {edges.names[1]!r} both have the id "
            f"{ids[int(numeric.argmax())].as_py()}: pass --bipartite if these are different "
            "nodes, or --nobipartite if they are the same"
        )
