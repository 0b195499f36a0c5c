"""From rows of an edge list to one weight per edge."""

import numpy as np
import scipy.sparse as sp

from tfgrl.errors import InputError

# Opposite directions whose weights agree this closely are one edge, listed twice.
MIRROR_TOLERANCE = 1e-5


def merge_edges(
    sources: np.ndarray, targets: np.ndarray, weights: np.ndarray | None, size: int, directed: bool
) -> tuple[sp.csr_array, tuple[str, ...]]:
    """Returns the `[source, target]` weight matrix, and notes on the rows that were merged.

    Repeated rows add up. In an undirected graph a-b and b-a add up too, unless their weights are
    equal: then they are the same edge. An edge of weight zero is no edge.
    """
    weights = np.ones(len(sources), np.float32) if weights is None else weights
    invalid = ~((weights >= 0) & (weights <= np.finfo(np.float32).max))
    if invalid.any():
        row = invalid.argmax()
        raise InputError(f"edge {row} has weight {weights[row]}: expected a finite number >= 0")
    matrix = sp.csr_array((weights, (sources, targets)), shape=(size, size), dtype=np.float32)
    listed = matrix.nnz
    matrix.eliminate_zeros()
    counts = {
        "merged {:,} repeated rows by adding their weights": len(sources) - listed,
        "left out {:,} edges of weight 0": listed - matrix.nnz,
    }
    if not directed:
        one_way = matrix.nnz
        matrix = _symmetrize(matrix)
        _halve_mirrored_loops(matrix, sources[sources == targets], weights[sources == targets])
        counts["merged {:,} rows with their reverse"] = one_way - count_edges(matrix, directed)
    matrix.sort_indices()
    return matrix, tuple(note.format(count) for note, count in counts.items() if count)


def count_edges(matrix: sp.csr_array, directed: bool) -> int:
    """The number of edges, an undirected one counted once."""
    return int(matrix.nnz if directed else (matrix.nnz + np.count_nonzero(matrix.diagonal())) // 2)


def _halve_mirrored_loops(matrix: sp.csr_array, nodes: np.ndarray, weights: np.ndarray) -> None:
    """A file that lists every edge both ways has each self-loop twice, with equal weights."""
    twice = np.bincount(nodes)[nodes] == 2
    nodes, weights = nodes[twice], weights[twice]
    if len(nodes):
        equal = np.isclose(2 * weights, matrix.diagonal()[nodes], MIRROR_TOLERANCE, 0) & (
            weights > 0
        )
        matrix[nodes[equal], nodes[equal]] = weights[equal]


def _symmetrize(matrix: sp.csr_array) -> sp.csr_array:
    # One complex sum lines up both directions of each pair.
    pairs = sp.csr_array(matrix + 1j * matrix.T)
    forward, backward = pairs.data.real, pairs.data.imag
    larger = np.maximum(forward, backward)
    mirrored = np.abs(forward - backward) <= MIRROR_TOLERANCE * larger
    weights = np.where(mirrored, larger, forward + backward).astype(np.float32)
    return sp.csr_array((weights, pairs.indices, pairs.indptr), shape=matrix.shape)
