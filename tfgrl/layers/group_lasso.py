"""The penalty that empties whole columns of a kernel."""

from typing import Any

import keras
import tensorflow as tf

from tfgrl import checks
from tfgrl.layers.graph_layer import register


@register
class GroupLasso(keras.regularizers.Regularizer):
    """`strength · Σ ‖column‖₂`, with which MixHop learns its widths.

    >>> float(GroupLasso(2.0)(tf.constant([[3.0], [4.0]])))
    10.0
    """

    def __init__(self, strength: float) -> None:
        self.strength = checks.number("strength", strength)

    def __call__(self, kernel: tf.Tensor) -> tf.Tensor:
        # The small constant keeps the gradient of an empty column finite.
        return self.strength * tf.reduce_sum(tf.sqrt(tf.reduce_sum(tf.square(kernel), 0) + 1e-12))

    def get_config(self) -> dict[str, Any]:
        return {"strength": self.strength}
