import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from tfgrl import Graph, layers
from tfgrl.linalg import matmul, matrices
from tfgrl.linalg.reuse import fix, once


@given(
    st.integers(1, 6), st.integers(1, 6), st.integers(1, 20), st.integers(0, 15), st.integers(0, 99)
)
def test_sparse_product_and_gradients_for_entries_in_any_order(rows, columns, width, count, seed):
    rng = np.random.default_rng(seed)
    indices = rng.integers(0, (rows, columns), (count, 2))
    values, dense = (
        tf.constant(rng.normal(size=count)),
        tf.constant(rng.normal(size=(columns, width))),
    )
    upstream, matrix = rng.normal(size=(rows, width)), np.zeros((rows, columns))
    np.add.at(matrix, tuple(indices.T), values)
    with tf.GradientTape() as tape:
        tape.watch([values, dense])
        product = matmul(tf.SparseTensor(indices, values, matrix.shape), dense)
    gradients = tape.gradient(product, [values, dense], tf.constant(upstream))
    desired = [matrix @ dense, (upstream @ dense.numpy().T)[tuple(indices.T)], matrix.T @ upstream]
    for actual, expected in zip([product, *gradients], desired, strict=True):
        np.testing.assert_allclose(tf.convert_to_tensor(actual), expected, atol=1e-10)


@pytest.mark.parametrize("rows_with_gradient", [0, 3, 20])
def test_wide_product_skips_only_rows_without_a_gradient(rows_with_gradient):
    rng = np.random.default_rng(0)
    x, kernel = rng.normal(size=(20, matrices.WIDE)), rng.normal(size=(matrices.WIDE, 4))
    upstream = rng.normal(size=(20, 4)) * (rng.permutation(20) < rows_with_gradient)[:, None]
    gradients = tf.function(lambda a, b, g: tf.gradients(matmul(a, b), [a, b], g))
    for_x, for_kernel = gradients(*map(tf.constant, (x, kernel, upstream)))
    np.testing.assert_allclose(for_x, upstream @ kernel.T, atol=1e-10)
    np.testing.assert_allclose(for_kernel, x.T @ upstream, atol=1e-10)


def test_the_memory_saving_path_for_large_inputs_has_the_same_gradients(monkeypatch):
    monkeypatch.setattr(matrices, "LARGE", 0)
    keras.utils.set_random_seed(0)
    adjacency, x = Graph.from_edges([0, 1, 2], [1, 2, 3]).adjacency(), tf.random.normal((4, 3))
    first, second = layers.GCNConv(6, activation="relu"), layers.GCNConv(2)

    def gradients(x):
        with tf.GradientTape() as tape:
            output = second([first([x, adjacency]), adjacency]) ** 2
        return tape.gradient(output, first.weights + second.weights)

    for eager, traced in zip(gradients(x), tf.function(gradients)(x), strict=True):
        np.testing.assert_allclose(traced, eager, atol=1e-6)


def test_only_work_on_fixed_tensors_leaves_a_loop():
    graphs = {}

    @tf.function(autograph=False)
    def run(fixed, free):
        def body(total):
            twice = [once(x, "double", lambda x=x: 2 * x) for x in (fix(fixed), fixed, free)]
            graphs.update(outer=fixed.graph, results=twice)
            return (total + tf.add_n(twice),)

        return tf.while_loop(lambda total: total < 20, body, (0.0,))

    assert float(run(tf.constant(1.0), tf.constant(3.0))[0]) == 20
    first, again, free = graphs["results"]
    assert first is again and first.graph is graphs["outer"] and free.graph is not graphs["outer"]
