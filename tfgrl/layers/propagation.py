"""Propagating and projecting features in the cheaper order."""

from collections.abc import Sequence

import tensorflow as tf

from tfgrl.linalg import CSR, Matrix, matmul, power_blocks
from tfgrl.linalg.reuse import is_fixed, once


def propagate_and_project(
    matrix: CSR, x: Matrix, powers: Sequence[int], kernels: Sequence[tf.Tensor]
) -> tf.Tensor:
    """Concatenates `matrix ** power @ x @ kernel` over rising powers and their kernels."""
    widths = [kernel.shape[1] for kernel in kernels]
    projected_columns = sum(power * width for power, width in zip(powers, widths, strict=True))
    # Fixed features are propagated once for all epochs.
    if isinstance(x, tf.SparseTensor) or (
        not is_fixed(x) and projected_columns < powers[-1] * x.shape[1]
    ):
        return power_blocks(matrix, matmul(x, tf.concat(list(kernels), 1)), powers, widths)
    propagated = [x]
    for _ in range(powers[-1]):
        propagated.append(_step(matrix, propagated[-1]))
    blocks = [matmul(propagated[p], kernel) for p, kernel in zip(powers, kernels, strict=True)]
    return tf.concat(blocks, 1)


def _step(matrix: CSR, x: tf.Tensor) -> tf.Tensor:
    return once([x, matrix], "propagated", lambda: matrix @ x)
