import numpy as np
import pytest
import scipy.sparse as sp
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from tfgrl import InputError
from tfgrl import linalg as la

F64 = tf.float64


def leaf(rng, rows, columns):
    matrix = rng.normal(size=(rows, columns)) * (rng.random((rows, columns)) < 0.6)
    options = [
        (la.sparse(sp.coo_array(matrix), F64), matrix),
        (la.dense(matrix, F64), matrix),
        (la.as_operator(tf.linalg.LinearOperatorFullMatrix(matrix)), matrix),
        (la.ones(rows, columns, F64), np.ones_like(matrix)),
    ]
    if rows == columns:
        options.append((la.diagonal(matrix[0], F64), np.diag(matrix[0])))
    return options[rng.integers(len(options))]


def expression(rng, rows, columns, depth):
    """A random operator of that shape, and its dense matrix."""
    if not depth:
        return leaf(rng, rows, columns)

    def part(rows, columns):
        return expression(rng, rows, columns, depth - 1)

    kind, middle = rng.integers(7), rng.integers(1, 5)
    a, x = part(rows, columns)
    if kind == 0:
        b, y = part(rows, columns)
        return a - np.float64(0.5) * b + a / 4, 1.25 * x - 0.5 * y
    if kind == 1:
        (a, x), (b, y) = part(rows, middle), part(middle, columns)
        return a @ b, x @ y
    if kind == 2:
        a, x = part(columns, rows)
        return a.T, x.T
    if kind == 3:
        t, y = part(rows, rows)
        return (t**0 - t) ** 2 @ (t @ t + 0 * t) @ a, np.linalg.matrix_power(y - y @ y, 2) @ x
    if kind == 6:
        return a - a, 0 * x
    axis = kind - 4
    b, y = part(*((rows, middle) if axis else (middle, columns)))
    indices = rng.integers(0, x.shape[axis] + middle, x.shape[axis])
    joined = np.concatenate([x, y], axis)
    return la.gather(la.concat([a, b], axis), indices, axis), joined.take(indices, axis)


@settings(max_examples=100)
@given(st.integers(1, 4), st.integers(1, 4), st.integers(0, 2), st.integers(0, 10**6))
def test_any_expression_equals_its_dense_matrix(rows, columns, depth, seed):
    rng = np.random.default_rng(seed)
    operator, matrix = expression(rng, rows, columns, depth)
    x, y = rng.normal(size=(columns, 3)), rng.normal(size=(rows, 2))
    pairs = [
        (operator.to_dense(), matrix),
        (operator @ x[:, 0], matrix @ x[:, 0]),
        (operator.matmul(y, adjoint=True), matrix.T @ y),
        (operator.matmul(x.T, adjoint_arg=True), matrix @ x),
        (y.T @ operator, y.T @ matrix),
    ]
    assert isinstance(operator, tf.linalg.LinearOperator) and operator.shape == matrix.shape
    for actual, desired in pairs:
        np.testing.assert_allclose(actual, desired, atol=1e-7 * (1 + np.abs(matrix).max()))


@pytest.mark.parametrize("wrap", [lambda f: f, tf.function], ids=["eager", "traced"])
def test_gradients(wrap):
    matrix = sp.random_array((5, 5), density=0.5, rng=0).toarray()
    t, x = la.sparse(matrix), tf.ones((5, 2))

    def gradient(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            product = (t + t @ t) @ x
        return tape.gradient(product, x)

    np.testing.assert_allclose(wrap(gradient)(x), (matrix + matrix @ matrix).T @ x.numpy(), 1e-5)


@pytest.mark.parametrize(
    "write",
    [
        lambda t, d: sum(t**q / q for q in range(1, 4)),
        lambda t, d: t + 0.5 * t @ t + t @ (t @ t) - la.ones(4),
        lambda t, d: t @ (t**0 + t @ (t**0 + t)) + t**3,
        lambda t, d: sum(d @ t**q * q for q in range(1, 4)),
        lambda t, d: d @ t + d @ t @ d @ t + (d @ t) ** 3,
        lambda t, d: sum((t**0 - t) ** q for q in range(4)),
        lambda t, d: t.T + (t @ t).T + t.T**3,
    ],
)
@pytest.mark.parametrize("adjoint", [False, True])
def test_a_cubic_costs_three_sparse_products(write, adjoint, monkeypatch):
    calls, multiply = [], la.leaves.multiply_handle
    monkeypatch.setattr(la.leaves, "multiply_handle", lambda *a: calls.append(1) or multiply(*a))
    write(la.sparse(sp.eye_array(4)), la.diagonal(range(4))).matmul(tf.ones((4, 2)), adjoint)
    assert len(calls) == 3


def test_a_high_power_of_a_difference_keeps_its_digits():
    t = la.diagonal([0.1, 0.9])
    np.testing.assert_allclose((t**0 - t) ** 30 @ [1, 1], [0.9**30, 0], atol=1e-6)


@pytest.mark.parametrize(
    "build",
    [
        lambda a: a + a.T,
        lambda a: a @ a,
        lambda a: a**2,
        lambda a: a * a,
        lambda a: a + 1,
        lambda a: a + la.ones(2, 3, F64),
        lambda a: la.concat([a, a.T], 0),
        lambda a: la.gather(a, [2]),
        lambda a: la.dense([1, 2]),
    ],
)
def test_mistakes_are_refused_at_construction(build):
    with pytest.raises(InputError):
        build(la.ones(2, 3))
