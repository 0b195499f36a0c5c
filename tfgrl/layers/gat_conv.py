"""Graph attention."""

from typing import Any

import tensorflow as tf

from tfgrl import checks
from tfgrl.layers.adjacency import Adjacency
from tfgrl.layers.attention import attend, attend_fused
from tfgrl.layers.dropout import Dropout
from tfgrl.layers.graph_layer import KernelLayer, register
from tfgrl.linalg import Matrix, matmul
from tfgrl.linalg.reuse import is_fixed


@register
class GATConv(KernelLayer):
    """`activation(Σ_j α_ij x_j W + b)` for each head (Veličković et al. 2018).

    `α_ij ∝ w_ij · exp(LeakyReLU(a_target·x_i W + a_source·x_j W))` over the sources j of node i
    and i itself; w is the edge's weight.

    >>> graph = tfgrl.Graph.from_edges([0, 1, 2], [1, 2, 3])
    >>> GATConv(8, heads=2, activation="elu")([tf.ones((4, 5)), graph.adjacency()]).shape
    TensorShape([4, 16])

    Args:
        units: The number of output columns per head.
        heads: The number of attention heads.
        concat: Whether to concatenate the heads, or else average them.
        dropout: The rate at which α is dropped in training.
        **kwargs: Activation, bias, initializers and regularizers, as in `keras.layers.Dense`.
    """

    def __init__(
        self, units: int, heads: int = 1, *, concat: bool = True, dropout: float = 0, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.units = checks.count("units", units)
        self.heads = checks.count("heads", heads)
        self.concat = concat
        self.dropout = Dropout(dropout)

    def width(self, features: int) -> int:
        return self.units * self.heads if self.concat else self.units

    def build_weights(self, features: int) -> None:
        self.kernel = self.add_kernel("kernel", features, self.heads * self.units)
        self.target_attention = self.add_kernel("target_attention", self.heads, self.units)
        self.source_attention = self.add_kernel("source_attention", self.heads, self.units)
        self.bias = self.add_bias(self.width(features))

    def convolve(self, x: Matrix, adjacency: Adjacency, training: bool) -> tf.Tensor:
        projected = matmul(x, self.kernel)
        target_scores, source_scores = self._scores(projected)
        mask = None
        if training and self.dropout.rate:
            mask = self.dropout.drop(
                tf.ones((tf.size(adjacency.targets), self.heads), x.dtype), projected
            )
        # Only a graph that trains, or runs inside the training loop, is sure not to be exported.
        fuse = (
            training or is_fixed(adjacency.matrix.values)
        ) and not tf.config.get_visible_devices("GPU")
        z = (attend_fused if fuse else attend)(
            adjacency,
            tf.reshape(projected, [-1, self.heads, self.units]),
            target_scores,
            source_scores,
            mask,
        )
        z = tf.reshape(z, [-1, self.heads * self.units]) if self.concat else tf.reduce_mean(z, 1)
        return self.activate(z, self.bias)

    def _scores(self, projected: tf.Tensor) -> list[tf.Tensor]:
        # Two block-diagonal matrices score both ends, for all heads, in one product.
        identity = tf.eye(self.heads, dtype=projected.dtype)[:, None]
        blocks = [a[..., None] * identity for a in (self.target_attention, self.source_attention)]
        return tf.split(projected @ tf.reshape(tf.concat(blocks, 2), [-1, 2 * self.heads]), 2, 1)

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "units": self.units,
            "heads": self.heads,
            "concat": self.concat,
            "dropout": self.dropout.rate,
        }
