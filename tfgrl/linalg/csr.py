"""The one sparse product."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import tensorflow as tf

from tfgrl.linalg.reuse import once


class CSR(NamedTuple):
    """A sparse matrix that multiplies dense ones, with gradients for both.

    The rows of `indices` must not decrease: the kernel gives a wrong answer, and no error, if they
    do. `from_sparse` takes any order. Repeated entries add up.
    """

    indices: tf.Tensor
    values: tf.Tensor
    shape: tf.Tensor

    @classmethod
    def from_sparse(cls, matrix: tf.SparseTensor) -> "CSR":
        def in_order() -> tf.Tensor:
            rows = matrix.indices[:, 0]
            return tf.reduce_all(rows[1:] >= rows[:-1])

        def entries() -> tuple[tf.Tensor, tf.Tensor]:
            return matrix.indices, matrix.values

        def sorted_entries() -> tuple[tf.Tensor, tf.Tensor]:
            order = tf.argsort(matrix.indices[:, 0], stable=True)
            return tf.gather(matrix.indices, order), tf.gather(matrix.values, order)

        def ordered() -> "CSR":
            check = once(matrix.indices, "rows in order", in_order)
            indices, values = tf.cond(check, entries, sorted_entries)
            return cls(indices, values, matrix.dense_shape)

        return once(matrix, "ordered", ordered)

    def __matmul__(self, dense: tf.Tensor) -> tf.Tensor:
        def for_dense(upstream: tf.Tensor) -> tf.Tensor:
            return multiply_handle(
                self._transposed_handle(), tf.convert_to_tensor(upstream), dense.shape[1]
            )

        def for_values(upstream: tf.Tensor) -> tf.Tensor:
            rows, columns = tf.unstack(self.indices, axis=1)
            return tf.reduce_sum(tf.gather(upstream, rows) * tf.gather(dense, columns), axis=1)

        def product(gradient: Callable[[tf.Tensor], Any], *inputs: tf.Tensor) -> tf.Tensor:
            return tf.custom_gradient(
                lambda *_: (multiply_handle(self.handle(), dense, dense.shape[1]), gradient)
            )(*inputs)

        if not tf.executing_eagerly():
            return product(lambda g: (for_values(g), for_dense(g)), self.values, dense)
        # The values' gradient is costly and nothing prunes eager code, but a tape skips a term
        # whose inputs it does not watch.
        result = product(for_dense, dense)
        return result + tf.custom_gradient(lambda _: (tf.zeros_like(result), for_values))(
            self.values
        )

    # A gradient function that captured a handle could not be exported, so it makes its own.
    def handle(self) -> tf.Tensor:
        return once(
            self,
            "handle",
            lambda: tf.raw_ops.SparseTensorToCSRSparseMatrix(
                indices=self.indices, values=self.values, dense_shape=self.shape
            ),
        )

    # The kernel's own `transpose_a` is slower, and may sum in another order in each run.
    def _transposed_handle(self) -> tf.Tensor:
        return once(
            self,
            "transposed handle",
            lambda: tf.raw_ops.SparseMatrixTranspose(input=self.handle(), type=self.values.dtype),
        )


def multiply_handle(handle: tf.Tensor, dense: tf.Tensor, width: int | None = None) -> tf.Tensor:
    """The bare product, without a gradient. `width` is that of `dense`, if its shape lacks it."""
    width = width or dense.shape[1]
    # The kernel takes columns eight at a time, and each leftover one costs it as much as eight.
    padding = -width % 8 if width and width < 128 and width % 8 > 2 else 0
    padded = tf.pad(dense, [[0, 0], [0, padding]]) if padding else dense
    product = tf.raw_ops.SparseMatrixMatMul(a=handle, b=padded)
    product = product[:, :width] if padding else product
    product.set_shape([None, width])
    return product


def power_blocks(
    matrix: CSR, dense: tf.Tensor, powers: Sequence[int], widths: Sequence[int]
) -> tf.Tensor:
    """Multiplies each block of `widths[i]` columns by `matrix ** powers[i]`.

    The powers must not decrease. All blocks share one product per degree.
    """
    blocks, reached, rows = [], 0, dense.shape[0]
    for power, width in zip(powers, widths, strict=True):
        for _ in range(power - reached):
            dense = matrix @ dense
            dense.set_shape([rows, None])
        reached = power
        if width == dense.shape[1]:
            break
        block, dense = tf.split(dense, [width, dense.shape[1] - width], axis=1)
        blocks.append(block)
    return tf.concat([*blocks, dense], axis=1) if blocks else dense
