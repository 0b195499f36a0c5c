"""Operations on feature matrices, dense or sparse."""

from typing import TypeAlias

import tensorflow as tf

from tfgrl.linalg.csr import CSR

Matrix: TypeAlias = tf.Tensor | tf.SparseTensor
# From this many columns on, it pays to look for rows without a gradient.
WIDE = 384
LARGE = 2**23


def matmul(matrix: Matrix, kernel: tf.Tensor) -> tf.Tensor:
    """`matrix @ kernel`, for a matrix with a row per node."""
    kernel = tf.convert_to_tensor(kernel)
    if isinstance(matrix, tf.SparseTensor):
        product = CSR.from_sparse(matrix) @ kernel
        product.set_shape([matrix.shape[0], None])
        return product
    if tf.executing_eagerly() or (kernel.shape[0] < WIDE and not is_large(matrix)):
        return tf.matmul(matrix, kernel)

    def gradients(upstream: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        upstream = tf.convert_to_tensor(upstream)
        for_kernel = _kernel_gradient(matrix, upstream)
        # In this order, `matrix` is freed before its gradient is allocated.
        with tf.control_dependencies([for_kernel]):
            return tf.matmul(upstream, kernel, transpose_b=True), for_kernel

    return tf.custom_gradient(lambda a, b: (tf.matmul(a, b), gradients))(matrix, kernel)


def is_large(matrix: tf.Tensor) -> bool:
    """Whether a traced tensor is known to be large enough for its lifetime to matter."""
    return tf.is_symbolic_tensor(matrix) and (matrix.shape.num_elements() or 0) > LARGE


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


def _kernel_gradient(matrix: tf.Tensor, upstream: tf.Tensor) -> tf.Tensor:
    def product(x: tf.Tensor, g: tf.Tensor) -> tf.Tensor:
        # The product is quicker with the narrower factor first.
        if g.shape[1] is not None and g.shape[1] < x.shape[1]:
            return tf.transpose(tf.matmul(g, x, transpose_a=True))
        return tf.matmul(x, g, transpose_a=True)

    if matrix.shape[1] < WIDE:
        return product(matrix, upstream)
    # With few labels, most rows are too far from all of them to have a gradient.
    rows = tf.where(tf.reduce_any(tf.not_equal(upstream, 0), axis=1))[:, 0]
    return tf.cond(
        3 * tf.size(rows) < 2 * tf.shape(upstream)[0],
        lambda: product(tf.gather(matrix, rows), tf.gather(upstream, rows)),
        lambda: product(matrix, upstream),
    )
