"""A penalty on differences along edges."""

from typing import Any

import tensorflow as tf

from tfgrl import checks
from tfgrl.layers.adjacency import Adjacency
from tfgrl.layers.graph_layer import GraphLayer, register


@register
class LaplacianRegularization(GraphLayer):
    """Returns H, and in training adds `strength` × the weighted mean of `‖H_u − H_v‖²` over edges.

    That is `tr(Hᵀ(D − A)H)` over the total edge weight, so one strength suits graphs of any size.

    >>> graph = tfgrl.Graph.from_edges([0], [1])
    >>> layer = LaplacianRegularization(0.5)
    >>> _ = layer([tf.constant([[0.0], [2.0]]), graph.adjacency()], training=True)
    >>> float(layer.losses[0])
    2.0
    """

    hops = 0

    def __init__(self, strength: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.strength = checks.number("strength", strength)
        self.trains_on_all_nodes = self.strength > 0

    def convolve(self, x: tf.Tensor, adjacency: Adjacency, training: bool) -> tf.Tensor:
        if training and self.strength:
            matrix, squares = adjacency.matrix, tf.reduce_sum(tf.square(x), axis=1)
            ends = tf.gather(squares, adjacency.targets) + tf.gather(squares, adjacency.sources)
            total = tf.reduce_sum(matrix.values * ends) - 2 * tf.reduce_sum(x * (matrix @ x))
            self.add_loss(
                self.strength * tf.math.divide_no_nan(total, tf.reduce_sum(matrix.values))
            )
        return tf.identity(x)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "strength": self.strength}
