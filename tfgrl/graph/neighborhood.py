"""The part of a graph that some nodes' outputs depend on."""

import numpy as np
import scipy.sparse as sp


def receptive_field(
    matrix: sp.csr_array, rows: np.ndarray, hops: int
) -> tuple[np.ndarray, sp.csr_array]:
    """The nodes within `hops` edges upstream of `rows`, and a smaller graph that stands for them.

    A model of that reach gives the same outputs for `rows` on both graphs. The outermost nodes
    only lend their features and degree, so one extra, last node stands in for all their sources.
    """
    inner, reached = np.zeros((2, matrix.shape[0]), dtype=bool)
    reached[rows] = True
    for _ in range(hops):
        inner, reached = reached, reached | (matrix @ reached > 0)
    nodes = np.flatnonzero(reached)
    outer = ~inner[nodes]
    loops = matrix.diagonal()[nodes] * outer
    inside = matrix[nodes][:, nodes] @ sp.diags_array(~outer, dtype=np.float32)
    outside = np.maximum(matrix.sum(axis=0)[nodes] * outer - loops, 0)
    smaller = sp.vstack([inside + sp.diags_array(loops), sp.csr_array(outside[None])], format="csr")
    smaller.resize((len(nodes) + 1,) * 2)
    smaller.eliminate_zeros()
    return nodes, smaller
