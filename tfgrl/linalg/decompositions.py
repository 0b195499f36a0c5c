"""Truncated SVD, symmetric eigenpairs and least squares of any `LinearOperator`."""

from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from tfgrl import checks
from tfgrl.errors import InputError
from tfgrl.linalg.basis import inner
from tfgrl.linalg.lanczos import Decompose, Triplets, allowed_residuals, capacity, lanczos
from tfgrl.linalg.operator import Operator, as_operator

BLOCK = 8
_ORDERS: dict[str, Any] = {
    "magnitude": lambda x: -np.abs(x),
    "largest": np.negative,
    "smallest": np.positive,
}


class NotConvergedError(ArithmeticError):
    """The residuals stayed above the tolerance."""


class SVD(NamedTuple):
    """`matrix ≈ u · diag(s) · vᵀ`, and for each triplet the larger of ‖Mv − su‖ and ‖Mᵀu − sv‖."""

    s: tf.Tensor
    u: tf.Tensor
    v: tf.Tensor
    residuals: tf.Tensor


class Eigenpairs(NamedTuple):
    """Values, a vector in each column, and ‖Mv − λv‖ for each."""

    values: tf.Tensor
    vectors: tf.Tensor
    residuals: tf.Tensor


def svd(
    matrix: Any, rank: int, *, tolerance: float = 1e-3, max_steps: int = 1000, seed: int = 0
) -> SVD:
    """The `rank` largest singular values, in falling order, and their vectors.

    The entry of largest magnitude in each column of `u` is positive.

    >>> np.round(svd(tfgrl.linalg.diagonal([1, -3, 2]), rank=2).s, 4).tolist()
    [3.0, 2.0]

    Args:
        matrix: Any real `LinearOperator`; it may be rectangular or rank-deficient.
        tolerance: The largest residual, as a share of its singular value. Rounding sets a floor
            of 100 machine epsilons of the largest value.
        max_steps: The most products of the matrix with a block of vectors.
        seed: Sets the starting vectors.

    Raises:
        NotConvergedError: If a residual is still above the tolerance after `max_steps`.
    """

    def decompose(small: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        left, values, right = np.linalg.svd(small, full_matrices=False)
        return values, left, right.T

    return SVD(*_solve(as_operator(matrix), rank, False, decompose, tolerance, max_steps, seed))


def eigh(
    matrix: Any,
    rank: int,
    *,
    which: str = "magnitude",
    tolerance: float = 1e-3,
    max_steps: int = 1000,
    seed: int = 0,
) -> Eigenpairs:
    """Eigenpairs of a symmetric matrix: of largest `magnitude`, or the `largest` or `smallest`.

    The other arguments, the signs and the errors are those of `svd`.

    >>> np.round(eigh(tfgrl.linalg.diagonal([1, -3, 2]), rank=2).values, 4).tolist()
    [-3.0, 2.0]
    """
    matrix, key = as_operator(matrix), _ORDERS[checks.choice("which", which, _ORDERS)]
    probe = tf.random.stateless_normal((matrix.rows, 2), (0, 0), dtype=matrix.dtype)
    if not matrix.is_square or tf.norm((matrix - matrix.T) @ probe) > 1e-3 * tf.norm(
        matrix @ probe
    ):
        raise InputError(f"{matrix!r} is not symmetric")

    def decompose(small: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        values, vectors = np.linalg.eigh(small, "U")
        order = np.argsort(key(values), kind="stable")
        return values[order], vectors[:, order], vectors[:, order]

    values, _, vectors, residuals = _solve(
        matrix, rank, True, decompose, tolerance, max_steps, seed
    )
    return Eigenpairs(values, vectors, residuals)


def lstsq(matrix: Any, targets: Any, rank: int, **options: Any) -> tf.Tensor:
    """`V S⁺ Uᵀ targets`: least squares within the leading `rank` singular directions.

    At full rank this is the solution of least norm. `options` go to `svd`.

    >>> np.round(lstsq(tfgrl.linalg.diagonal([2, 4, 0]), [[2], [2], [2]], rank=3), 4).tolist()
    [[1.0], [0.5], [0.0]]
    """
    matrix = as_operator(matrix)
    targets = tf.cast(targets, matrix.dtype)
    if targets.shape.rank != 2 or targets.shape[0] != matrix.rows:
        raise InputError(f"`targets` must be a matrix of {matrix.rows} rows, got {targets.shape}")
    s, u, v, _ = svd(matrix, rank, **options)
    inverse = tf.where(s > allowed_residuals(s.numpy(), 0, matrix.dtype), 1 / s, 0)
    return v @ (inverse[:, None] * tf.matmul(u, targets, transpose_a=True))


def _solve(
    matrix: Operator,
    rank: int,
    symmetric: bool,
    decompose: Decompose,
    tolerance: float,
    max_steps: int,
    seed: int,
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor, tf.Tensor]:
    """Values, left and right vectors with fixed signs, and their checked residuals."""
    if checks.count("rank", rank) > min(matrix.shape):
        raise InputError(f"`rank` must not exceed a side of {matrix!r}, got {rank}")
    checks.number("tolerance", tolerance, below=1)
    checks.count("max_steps", max_steps, -(-rank // BLOCK))
    block, random = BLOCK, np.random.default_rng(seed)
    while capacity(rank, block) + block < min(matrix.shape):
        found = lanczos(
            matrix, rank, symmetric=symmetric, decompose=decompose, block=block,
            tolerance=tolerance, max_steps=max_steps, random=random,
        )  # fmt: skip
        allowed = allowed_residuals(found.values, tolerance, matrix.dtype)
        # A block finds only as many copies of a repeated value as it has columns.
        alike = np.abs(found.values[:, None] - found.values) <= allowed
        if alike[~alike[:, -1]].sum(axis=1).max(initial=0) < block:
            break
        block *= 4
    else:
        found = _dense(matrix, rank, decompose)
    values = tf.constant(found.values, matrix.dtype)
    peaks = tf.reduce_max(found.left, axis=0) + tf.reduce_min(found.left, axis=0)
    signs = tf.cast(tf.where(peaks < 0, -1, 1), matrix.dtype)
    left, right = found.left * signs, found.right * signs
    residuals = _lengths(matrix @ right - left * values)
    if not symmetric:
        residuals = np.maximum(residuals, _lengths(matrix.T @ left - right * values))
    if (failed := ~(residuals <= allowed_residuals(found.values, tolerance, matrix.dtype))).any():
        raise NotConvergedError(
            f"{failed.sum()} of {rank} residuals are above the tolerance, the first at "
            f"{residuals[failed][0]:.3g} for a value of {found.values[failed][0]:.3g}: raise "
            "`max_steps` or `tolerance`, or use float64"
        )
    return values, left, right, tf.constant(residuals, matrix.dtype)


def _dense(matrix: Operator, rank: int, decompose: Decompose) -> Triplets:
    """The exact result, where one side is no longer than the basis would grow."""
    identity = tf.eye(min(matrix.shape), dtype=matrix.dtype)
    entries = matrix @ identity if matrix.rows >= matrix.columns else identity @ matrix
    if not np.isfinite(entries).all():
        raise InputError("the matrix has entries that are NaN or infinite")
    values, left, right = decompose(entries.numpy().astype(np.float64))
    left, right = (tf.constant(side[:, :rank], matrix.dtype) for side in (left, right))
    return Triplets(values[:rank], left, right)


def _lengths(columns: tf.Tensor) -> np.ndarray:
    return np.sqrt(inner(columns, columns).diagonal())
