import numpy as np
import pytest
import scipy.sparse as sp
import tensorflow as tf

from tfgrl import layers as L
from tfgrl.linalg import to_dense

X = np.array([[2020, 0, 1], [2022, 0, 0], [2021, 3, 0], [2025, 0, 0], [0, 0, 0]], np.float32)


def rows_scaled(order):
    return X / np.maximum(np.linalg.norm(X, order, axis=1, keepdims=True), 1e-9)


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize(
    "scaling, desired",
    [
        ("l1", rows_scaled(1)),
        ("l2", rows_scaled(2)),
        ("binary", X != 0),
        ("standard", np.column_stack([(X[:, 0] - X[:, 0].mean()) / X[:, 0].std(), X[:, 1:] > 0])),
    ],
)
def test_scaling(scaling, desired, sparse):
    layer = L.FeatureScaling(scaling)
    layer.adapt(sp.csr_array(X) if sparse else X)
    output = layer(tf.sparse.from_dense(X) if sparse else tf.constant(X))
    assert isinstance(output, tf.SparseTensor) == sparse
    np.testing.assert_allclose(to_dense(output), desired, atol=1e-6)


@pytest.mark.parametrize("wrap", [lambda f: f, tf.function], ids=["eager", "traced"])
def test_dropout_is_independent_unbiased_and_its_own_gradient(wrap):
    layer, x = L.Dropout(0.3, seed=0), tf.ones((1000, 200))

    @wrap
    def draw():
        with tf.GradientTape() as tape:
            tape.watch(x)
            output = layer(x, training=True)
        return output, tape.gradient(output, x)

    (first, gradient), (second, _) = np.array(draw()), np.array(draw())
    np.testing.assert_array_equal(gradient, first)
    np.testing.assert_allclose(np.unique(first), [0, 1 / 0.7], 1e-6)
    assert np.mean(first == 0) == pytest.approx(0.3, abs=0.005)
    for other in (second, np.roll(first, 1), np.roll(first, 1, axis=0)):
        assert abs(np.corrcoef(first.ravel(), other.ravel())[0, 1]) < 0.01
    np.testing.assert_array_equal(layer(x), x)


def test_graph_norm_scores_a_node_alike_in_any_request():
    layer = L.GraphNorm()
    whole = layer(X, training=True)
    np.testing.assert_allclose(whole, (X - X.mean(0)) / np.sqrt(X.var(0) + 1e-3), atol=1e-5)
    np.testing.assert_allclose(layer(X[:2]), whole[:2], atol=1e-5)
