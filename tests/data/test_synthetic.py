import numpy as np
import pytest
import scipy.sparse as sp

from tfgrl import InputError
from tfgrl.data.datasets import load_dataset
from tfgrl.data.synthetic import homophily_graph


def shares_by_class_distance(graph):
    sources, targets = graph.labels.values[np.array(graph.matrix.nonzero())]
    gap = np.abs(sources - targets)
    return np.bincount(np.minimum(gap, len(graph.labels.names) - gap), minlength=6) / len(gap)


def features_turned_to_class_zero(graph):
    points = graph.features @ [1, 1j] * np.exp(2j * np.pi * graph.labels.values / 10)
    return np.stack([points.real, points.imag])


def degrees(graph):
    return np.diff(graph.matrix.indptr)


@pytest.mark.parametrize("homophily", [0, 0.1, 0.5, 0.9, 1])
@pytest.mark.parametrize(
    "size", [{}, {"nodes": 300}, {"nodes": 500, "classes": 2}, {"classes": 70, "edges_per_node": 1}]
)
def test_share_of_edges_within_a_class(homophily, size):
    graph = homophily_graph(homophily, **size)
    assert shares_by_class_distance(graph)[0] == pytest.approx(homophily, abs=0.02)


def test_other_classes_are_reached_half_as_often_per_step():
    expected = 0.8 * np.array([32, 16, 8, 4, 1]) / 61
    shares = shares_by_class_distance(homophily_graph(0.2))
    np.testing.assert_allclose(shares[1:], expected, atol=0.01)


def test_each_later_node_links_to_six_distinct_earlier_nodes():
    graph = homophily_graph()
    assert not graph.directed and (graph.matrix != graph.matrix.T).nnz == 0
    assert (graph.matrix.data == 1).all() and not graph.matrix.diagonal().any()
    assert (sp.tril(graph.matrix).sum(axis=1)[200:] == 6).all()
    assert graph.num_edges == pytest.approx(29_800, abs=50)
    assert [len(rows) for rows in graph.splits.values()] == [1667, 1667, 1666]


def test_attachment_is_preferential():
    # In the limit, a share m(m + 1) / (k(k + 1)) of the nodes has degree k or more.
    degree = degrees(homophily_graph(nodes=20_000))
    for least in (12, 50):
        assert (degree >= least).mean() == pytest.approx(42 / (least * (least + 1)), rel=0.15)


def test_seed_decides_the_graph():
    first, again, other = (homophily_graph(nodes=200, seed=seed) for seed in (1, 1, 2))
    assert (first.matrix != again.matrix).nnz == 0 < (first.matrix != other.matrix).nnz
    np.testing.assert_array_equal(first.features, again.features)


def test_ends_when_there_are_fewer_nodes_than_edges_asked_for():
    assert homophily_graph(1, nodes=50, classes=2, edges_per_node=100).num_nodes == 50
    assert homophily_graph(nodes=4, classes=2).labels.names == ("0", "1")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("homophily", 1.1),
        ("homophily", np.nan),
        ("nodes", 19),
        ("nodes", 100.5),
        ("classes", 1),
        ("edges_per_node", 0),
        ("seed", -1),
    ],
)
def test_refuses_impossible_settings(name, value):
    with pytest.raises(InputError, match=f"^{name} must be"):
        homophily_graph(**{name: value})


@pytest.mark.parametrize("homophily", [0.1, 0.5, 0.9])
def test_matches_the_released_graphs(data_dir, homophily):
    ours = homophily_graph(homophily)
    theirs = load_dataset(f"mixhop-synthetic-h{homophily}", data_dir)
    np.testing.assert_allclose(*map(shares_by_class_distance, (ours, theirs)), atol=0.012)
    quantiles = [np.percentile(degrees(graph), [50, 90, 99]) for graph in (ours, theirs)]
    np.testing.assert_allclose(*quantiles, rtol=0.12)
    a, b = map(features_turned_to_class_zero, (ours, theirs))
    np.testing.assert_allclose(a.mean(axis=1), b.mean(axis=1), atol=10)
    np.testing.assert_allclose(np.cov(a), np.cov(b), rtol=0.08, atol=800)
