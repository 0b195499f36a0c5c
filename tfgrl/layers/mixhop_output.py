"""MixHop's output layer."""

from typing import Any

import keras
import tensorflow as tf

from tfgrl import checks
from tfgrl.errors import InputError
from tfgrl.layers.graph_layer import register


@register
class MixHopOutput(keras.layers.Layer):
    """Cuts its input into blocks of `units` columns and returns `Σ softmax(q)_k · block_k`.

    From Abu-El-Haija et al. 2019. It is also the attention head of `NGCN`.

    >>> MixHopOutput(3)(tf.ones((4, 9))).shape
    TensorShape([4, 3])

    Args:
        units: The number of output columns, which must divide the input's.
        penalty: The weight of `mean(q²)` in the loss.
    """

    def __init__(self, units: int, *, penalty: float = 1e-3, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = checks.count("units", units)
        self.penalty = checks.number("penalty", penalty)

    def build(self, input_shape: Any) -> None:
        blocks, rest = divmod(input_shape[-1], self.units)
        if rest:
            raise InputError(f"`units` must divide {input_shape[-1]} columns, got {self.units}")
        regularizer = keras.regularizers.L2(self.penalty / blocks)
        self.q = self.add_weight((blocks,), "zeros", name="q", regularizer=regularizer)

    @property
    def attention(self) -> tf.Tensor:
        """The weight of each block."""
        return tf.nn.softmax(self.q)

    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        # One small matrix product is quicker than a broadcast and a sum.
        mixing = self.attention[:, None, None] * tf.eye(self.units, dtype=inputs.dtype)
        return inputs @ tf.reshape(mixing, [-1, self.units])

    def compute_output_shape(self, input_shape: Any) -> Any:
        return *input_shape[:-1], self.units

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "units": self.units, "penalty": self.penalty}
