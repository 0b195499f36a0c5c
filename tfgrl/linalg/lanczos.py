"""Block Lanczos with thick restarts, for the leading singular triplets or eigenpairs."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tfgrl.linalg.basis import Basis, combine, inner
from tfgrl.linalg.operator import Operator

# From a small projected matrix to its values, wanted ones first, and left and right vectors.
Decompose = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray, np.ndarray]]


class Triplets(NamedTuple):
    values: np.ndarray
    left: tf.Tensor
    right: tf.Tensor


def capacity(rank: int, block: int) -> int:
    """How many basis vectors are held before a restart."""
    return 2 * rank + 8 * block


def allowed_residuals(values: np.ndarray, tolerance: float, dtype: tf.DType) -> np.ndarray:
    """A share of each value, but no less than rounding leaves of the largest."""
    rounding = 100 * np.finfo(dtype.as_numpy_dtype).eps * np.abs(values).max()
    return np.maximum(tolerance * np.abs(values), rounding)


def lanczos(
    matrix: Operator,
    rank: int,
    *,
    symmetric: bool,
    decompose: Decompose,
    block: int,
    tolerance: float,
    max_steps: int,
    random: np.random.Generator,
) -> Triplets:
    """Grows bases U and V with `matrix·V = U·projected` until the wanted triplets converge.

    A symmetric matrix needs one basis, and any other is bidiagonalised.
    The result may be unconverged after `max_steps`; the caller checks.
    """
    right = Basis(matrix.columns, matrix.dtype, random)
    left = right if symmetric else Basis(matrix.rows, matrix.dtype, random)
    v = right.complement(right.noise(block))[0]
    projected = np.zeros((0, 0))
    # The large part of each new block that is known beforehand, which spares a second pass.
    known, coupling = None, np.zeros((0, block))
    for step in range(1, max_steps + 1):
        image, size = matrix @ v, right.size
        right.append(v)
        projected = np.pad(projected, (0, block))
        if known is not None:
            image -= combine(known, coupling)
            projected[size - len(coupling) : size, size:] = coupling
        if symmetric:
            projected[size:, size:] = diagonal = inner(v, image)
            u, (v, within, outside) = v, right.complement(image - combine(v, diagonal))
            projected[:, size:] += within
        else:
            u, within, diagonal = left.complement(image)
            left.append(u)
            projected[:, size:] += np.vstack([within, diagonal])
            v, _, outside = right.complement(matrix.T @ u - combine(v, diagonal.T))
        known, coupling = u, outside.T
        if right.size < rank:
            continue
        values, small_left, small_right = decompose(projected)
        residuals = outside @ small_left[-block:]
        allowed = allowed_residuals(values[:rank], tolerance, matrix.dtype)
        if (
            step == max_steps
            or (np.linalg.norm(residuals[:, :rank], axis=0) < 0.9 * allowed + 1e-30).all()
        ):
            break
        if right.size + block > capacity(rank, block):
            keep = rank + (right.size - rank) // 3
            right.rotate(small_right[:, :keep])
            if not symmetric:
                left.rotate(small_left[:, :keep])
            projected = np.diag(values[:keep])
            known, coupling = left.panels[0], residuals[:, :keep].T
    vectors = right.times(small_right[:, :rank])
    images = vectors if symmetric else left.times(small_left[:, :rank])
    return Triplets(values[:rank], images, vectors)
