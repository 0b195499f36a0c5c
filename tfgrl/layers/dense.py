"""A dense layer whose sparse input goes through the CSR kernel."""

import keras
import tensorflow as tf

from tfgrl.layers.graph_layer import register
from tfgrl.linalg import Matrix, matmul


@register
class Dense(keras.layers.Dense):
    """As `keras.layers.Dense`, for a dense or sparse matrix.

    >>> Dense(8)(tf.sparse.eye(4)).shape
    TensorShape([4, 8])
    """

    def build(self, input_shape: tuple[int | None, ...]) -> None:
        super().build(input_shape)
        self.supports_jit = False

    @tf.autograph.experimental.do_not_convert
    def call(self, inputs: Matrix) -> tf.Tensor:
        z = matmul(inputs, self.kernel)
        return self.activation(z if self.bias is None else tf.nn.bias_add(z, self.bias))
