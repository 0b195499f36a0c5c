import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.layers.oracles import normalized
from tfgrl import Graph
from tfgrl.graph.neighborhood import receptive_field


@given(st.integers(0, 3), st.booleans(), st.sampled_from(["symmetric", "mean"]), st.integers(0, 99))
def test_the_smaller_graph_gives_the_same_outputs(hops, directed, normalization, seed):
    rng = np.random.default_rng(seed)
    graph = Graph.from_edges(
        *rng.integers(0, 30, (2, 35)), rng.random(35), ids=range(30), directed=directed
    )
    x, rows = rng.normal(size=30), np.array([7, 2])
    nodes, smaller = receptive_field(graph.matrix, rows, hops)

    def propagate(matrix, x):
        return np.linalg.matrix_power(normalized(matrix.toarray().T, normalization), hops) @ x

    actual = propagate(smaller, np.append(x[nodes], 1e3))[np.searchsorted(nodes, rows)]
    np.testing.assert_allclose(actual, propagate(graph.matrix, x)[rows], atol=1e-5)


def test_a_path_is_cut_at_the_reach():
    graph = Graph.from_edges(range(9), range(1, 10), directed=True)
    assert receptive_field(graph.matrix, np.array([5]), 2)[0].tolist() == [3, 4, 5]
