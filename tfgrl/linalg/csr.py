"""The one sparse product."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self, TypeAlias

import tensorflow as tf

from tfgrl.linalg.reuse import once

Matrix: TypeAlias = tf.Tensor | tf.SparseTensor


class CSR(NamedTuple):
    """A sparse matrix that multiplies dense ones, with gradients for both.

    The rows of `indices` must not decrease: the kernel gives a wrong answer, and no error, if they
    do. `from_sparse` takes any order. Repeated entries add up.
    """

    indices: tf.Tensor
    values: tf.Tensor
    shape: tf.Tensor

    @classmethod
    def from_sparse(cls, matrix: tf.SparseTensor) -> Self:
        def in_order() -> tf.Tensor:
            rows = matrix.indices[:, 0]
            return tf.reduce_all(rows[1:] >= rows[:-1])

        def entries() -> tuple[tf.Tensor, tf.Tensor]:
            return matrix.indices, matrix.values

        def sorted_entries() -> tuple[tf.Tensor, tf.Tensor]:
            order = tf.argsort(matrix.indices[:, 0], stable=True)
            return tf.gather(matrix.indices, order), tf.gather(matrix.values, order)

        def ordered() -> Self:
            check = once(matrix.indices, "rows in order", in_order)
            return cls(*tf.cond(check, entries, sorted_entries), matrix.dense_shape)

        return once(matrix, "ordered", ordered)

    def __matmul__(self, dense: tf.Tensor) -> tf.Tensor:
        def dense_gradient(upstream: tf.Tensor) -> list[tf.Tensor]:
            return [self.multiply(upstream, transpose=True)]

        def values_gradient(upstream: tf.Tensor) -> tf.Tensor:
            return self.entries_of(upstream, dense)

        return with_gradients(
            lambda: self.multiply(dense), [dense], dense_gradient, self.values, values_gradient
        )

    def multiply(self, dense: tf.Tensor, transpose: bool = False) -> tf.Tensor:
        """The bare product, for code that supplies its own gradient."""
        # The kernel's own `transpose_a` is slower, and sums in an order that varies between runs.
        handle = self._transposed_handle() if transpose else self._handle()
        product = tf.raw_ops.SparseMatrixMatMul(a=handle, b=dense)
        product.set_shape([None, dense.shape[1]])
        return product

    def entries_of(self, left: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
        """The entries of `left @ right.T` at this matrix's indices."""
        rows, columns = tf.unstack(self.indices, axis=1)
        return tf.reduce_sum(tf.gather(left, rows) * tf.gather(right, columns), axis=-1)

    def column_order(self) -> tf.Tensor:
        """The permutation that sorts the entries by column, in linear time."""
        positions = tf.cast(tf.range(tf.shape(self.indices)[0]), tf.float64)
        transposed = self._replace(values=positions)._transposed_handle()
        parts = tf.raw_ops.CSRSparseMatrixComponents(
            csr_sparse_matrix=transposed, index=0, type=tf.float64
        )
        return tf.cast(parts.values, tf.int32)

    # A gradient function that captured a handle could not be exported, so it makes its own.
    def _handle(self) -> tf.Tensor:
        return once(
            self,
            "handle",
            lambda: tf.raw_ops.SparseTensorToCSRSparseMatrix(
                indices=self.indices, values=self.values, dense_shape=self.shape
            ),
        )

    def _transposed_handle(self) -> tf.Tensor:
        return once(
            self,
            "transposed handle",
            lambda: tf.raw_ops.SparseMatrixTranspose(input=self._handle(), type=self.values.dtype),
        )


def with_gradients(
    compute: Callable[[], tf.Tensor],
    inputs: list[tf.Tensor],
    input_gradients: Callable[[tf.Tensor], list[tf.Tensor]],
    edge_values: tf.Tensor,
    edge_gradient: Callable[[tf.Tensor], tf.Tensor],
) -> tf.Tensor:
    """`compute()` with the given gradients. The costly one, per edge, runs only if it is needed."""
    if not tf.executing_eagerly():

        def both(upstream: tf.Tensor) -> list[tf.Tensor]:
            upstream = tf.convert_to_tensor(upstream)
            return [edge_gradient(upstream), *input_gradients(upstream)]

        return tf.custom_gradient(lambda *_: (compute(), both))(edge_values, *inputs)
    # Nothing prunes eager code, but a tape skips a term whose inputs it does not watch.
    result = tf.custom_gradient(lambda *_: (compute(), input_gradients))(*inputs)
    zero = tf.custom_gradient(lambda _: (tf.zeros_like(result), edge_gradient))(edge_values)
    return result + zero


def matmul(matrix: Matrix, dense: tf.Tensor) -> tf.Tensor:
    """`matrix @ dense` for a dense or sparse matrix."""
    dense = tf.convert_to_tensor(dense)
    if not isinstance(matrix, tf.SparseTensor):
        return tf.matmul(matrix, dense)
    product = CSR.from_sparse(matrix) @ dense
    product.set_shape([matrix.shape[0], None])
    return product


def with_values(matrix: tf.SparseTensor, values: tf.Tensor) -> tf.SparseTensor:
    """As `matrix.with_values`, which forgets the static shape."""
    result = matrix.with_values(values)
    result.set_shape(matrix.shape)
    return result


def to_dense(matrix: Matrix) -> tf.Tensor:
    if not isinstance(matrix, tf.SparseTensor):
        return matrix
    dense = tf.scatter_nd(matrix.indices, matrix.values, matrix.dense_shape)
    return tf.ensure_shape(dense, matrix.shape)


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
