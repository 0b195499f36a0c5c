import numpy as np
import pytest
import scipy.sparse as sp
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from tfgrl import InputError
from tfgrl import linalg as la

SPECTRA = {
    "flat": np.linspace(2, 1, 200),
    "steep": 0.7 ** np.arange(200),
    "one huge": np.append(1e3, np.linspace(2, 0, 199)),
    "rank three": np.array([3, 2, 1] + [0] * 197),
    "zero": np.zeros(200),
    "repeated": np.array([2] * 11 + [1] * 189),
    "tiny": 1e-8 * np.linspace(2, 0, 200),
}


def orthonormal(rows, columns, seed):
    return np.linalg.qr(np.random.default_rng(seed).normal(size=(rows, columns)))[0]


@pytest.mark.parametrize("spectrum", SPECTRA.values(), ids=SPECTRA)
@pytest.mark.parametrize("shape", [(200, 200), (300, 200), (200, 260)])
@pytest.mark.parametrize("dtype, tolerance", [("float32", 1e-3), ("float64", 1e-9)])
def test_svd_of_a_known_spectrum(spectrum, shape, dtype, tolerance):
    matrix = orthonormal(shape[0], 200, 0) * spectrum @ orthonormal(shape[1], 200, 1).T
    s, u, v, residuals = map(np.array, la.svd(la.dense(matrix, dtype), 13, tolerance=tolerance))
    rounding = 100 * np.finfo(dtype).eps * spectrum[0]
    np.testing.assert_allclose(s, spectrum[:13], rtol=tolerance, atol=rounding)
    for vectors in (u, v):
        np.testing.assert_allclose(vectors.T @ vectors, np.eye(13), atol=tolerance / 10)
    errors = (
        np.linalg.norm(matrix @ v - u * s, axis=0),
        np.linalg.norm(matrix.T @ u - v * s, axis=0),
    )
    np.testing.assert_allclose(residuals, np.maximum(*errors), atol=rounding / 10)
    assert (u[np.abs(u).argmax(axis=0), range(13)] > 0).all()


@given(st.integers(1, 150), st.integers(1, 150), st.integers(1, 12), st.integers(0, 99))
def test_svd_of_any_sparse_matrix(rows, columns, rank, seed):
    matrix, rank = (
        sp.random_array((rows, columns), density=0.03, rng=seed),
        min(rank, rows, columns),
    )
    desired = np.linalg.svd(matrix.toarray(), compute_uv=False)[:rank]
    np.testing.assert_allclose(la.svd(la.sparse(matrix), rank).s, desired, 1e-3, 1e-4)


def test_seeds_repeat_and_agree_on_signs():
    matrix = tf.linalg.LinearOperatorFullMatrix(orthonormal(200, 200, 0) * SPECTRA["steep"])
    first, again, other = (la.svd(matrix, 5, seed=seed) for seed in (0, 0, 1))
    np.testing.assert_array_equal(first.u, again.u)
    np.testing.assert_allclose(first.v, other.v, atol=1e-2)


@pytest.mark.parametrize(
    "which, desired",
    [
        ("magnitude", [-3.05, 3, -2.95]),
        ("largest", [3, 2.9, 2.8]),
        ("smallest", [-3.05, -2.95, -2.85]),
    ],
)
def test_eigh(which, desired):
    spectrum = np.concatenate([3 - 0.1 * np.arange(30), -3.05 + 0.1 * np.arange(30), np.zeros(140)])
    basis = orthonormal(200, 200, 0)
    matrix = basis * spectrum @ basis.T
    values, vectors, _ = map(np.array, la.eigh(la.dense(matrix), 3, which=which, tolerance=1e-4))
    np.testing.assert_allclose(values, desired, 1e-4)
    np.testing.assert_allclose(matrix @ vectors, vectors * values, atol=3e-4)


def test_eigh_finds_a_zero_for_each_component_of_a_laplacian():
    path = sp.diags_array([1.0, 1.0], offsets=[-1, 1], shape=(20, 20))
    laplacian = sp.csgraph.laplacian(sp.block_diag([path] * 12))
    values = la.eigh(la.sparse(laplacian), 14, which="smallest").values
    np.testing.assert_allclose(values, [0] * 12 + [2 - 2 * np.cos(np.pi / 20)] * 2, atol=1e-4)


@pytest.mark.parametrize("shape", [(30, 8), (8, 30)])
def test_least_squares_is_the_pseudo_inverse(shape):
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(shape[0], 5)) @ rng.normal(size=(5, shape[1]))
    targets = rng.normal(size=(shape[0], 2))
    desired = np.linalg.pinv(matrix) @ targets
    np.testing.assert_allclose(la.lstsq(la.dense(matrix), targets, rank=8), desired, atol=1e-5)


def test_an_unconverged_result_is_an_error():
    with pytest.raises(la.NotConvergedError, match="max_steps"):
        la.svd(la.diagonal(SPECTRA["flat"]), 5, max_steps=3)


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: la.svd(la.ones(3, 2), 3), "must not exceed"),
        (lambda: la.svd(np.eye(3), 1), "expected a LinearOperator"),
        (lambda: la.svd(la.diagonal([np.nan] * 3), 1), "NaN"),
        (lambda: la.svd(la.diagonal([np.nan] * 300), 1), "NaN"),
        (lambda: la.eigh(la.dense([[0, 1], [0, 0]]), 1), "not symmetric"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
