"""Dropout that is quick and keeps sparse features sparse."""

from typing import Any

import keras
import tensorflow as tf

from tfgrl import checks
from tfgrl.layers.graph_layer import register
from tfgrl.linalg import Matrix, with_values


@register
class Dropout(keras.layers.Layer):
    """As `keras.layers.Dropout`, for dense or sparse input.

    It draws one random byte per entry, so the rate is rounded to a multiple of 1/256 (1/65536
    below 0.05 and above 0.95). The scale follows the rounded rate, which keeps the mean exact.

    >>> x = tf.sparse.eye(4)
    >>> Dropout(0.5)(x, training=True).shape
    TensorShape([4, 4])
    """

    def __init__(self, rate: float, *, seed: int | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.rate = checks.number("rate", rate, below=1)
        self.seed = seed
        self.seed_generator = keras.random.SeedGenerator(seed)
        self.supports_masking = True
        self.built = True

    @tf.autograph.experimental.do_not_convert
    def call(self, inputs: Matrix, training: bool = False) -> Matrix:
        if not training or not self.rate:
            return inputs
        if isinstance(inputs, tf.SparseTensor):
            return with_values(inputs, inputs.values * self.draw_mask(inputs.values))
        return inputs * self.draw_mask(inputs)

    def draw_mask(self, like: tf.Tensor) -> tf.Tensor:
        """The factor for each entry: 0 if it is dropped."""
        unit = tf.uint8 if 0.05 <= self.rate <= 0.95 else tf.uint16
        levels, size = unit.max + 1, tf.size(like, tf.int64)
        cut = min(round(self.rate * levels), unit.max)
        words = tf.random.stateless_uniform(
            [size * unit.size // 4 + 1], self.seed_generator.next(), None, None, tf.int32
        )
        draws = tf.reshape(tf.reshape(tf.bitcast(words, unit), [-1])[:size], tf.shape(like))
        return tf.cast(draws >= cut, like.dtype) * (levels / (levels - cut))

    def compute_output_spec(self, inputs: keras.KerasTensor, training: bool = False) -> Any:
        return keras.KerasTensor(inputs.shape, self.compute_dtype, sparse=inputs.sparse)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "rate": self.rate, "seed": self.seed}
