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
    if isinstance(x, tf.SparseTensor) or not _propagate_first(x, powers, widths):
        return power_blocks(matrix, matmul(x, tf.concat(list(kernels), 1)), powers, widths)
    propagated = [x]
    for _ in range(powers[-1]):
        propagated.append(_step(matrix, propagated[-1]))
    blocks = [matmul(propagated[p], kernel) for p, kernel in zip(powers, kernels, strict=True)]
    return tf.concat(blocks, 1) if len(blocks) > 1 else blocks[0]


def _propagate_first(x: tf.Tensor, powers: Sequence[int], widths: Sequence[int]) -> bool:
    """Whether that puts fewer columns through the sparse product, there and back."""
    if is_fixed(x):
        return True  # Once, for all epochs.
    is_input = tf.is_symbolic_tensor(x) and x.op.type == "Placeholder"
    projected = sum(power * width for power, width in zip(powers, widths, strict=True))
    return powers[-1] * x.shape[1] * (1 if is_input else 2) <= 2 * projected


def _step(matrix: CSR, x: tf.Tensor) -> tf.Tensor:
    product = once([x, matrix], "propagated", lambda: matrix @ x)
    product.set_shape(x.shape)
    return product
