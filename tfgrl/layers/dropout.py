"""Dropout that is quick, stores no mask and keeps sparse features sparse."""

from typing import Any

import keras
import tensorflow as tf

from tfgrl import checks
from tfgrl.layers.graph_layer import register
from tfgrl.linalg import Matrix, with_values


@register
class Dropout(keras.layers.Layer):
    """As `keras.layers.Dropout`, for dense or sparse input.

    Whether an entry is dropped follows from a hash of its position and a fresh key. That takes
    one pass over memory, and the gradient repeats it instead of keeping a mask.

    >>> Dropout(0.5)(tf.sparse.eye(4), training=True).shape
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
            return with_values(inputs, self.drop(inputs.values))
        return self.drop(inputs)

    def drop(self, x: tf.Tensor, sized_by: tf.Tensor | None = None) -> tf.Tensor:
        """Drops entries of `x`, whose shape changes only with that of `sized_by`, if given."""
        key = tf.random.stateless_uniform([2], self.seed_generator.next(), None, None, tf.uint32)
        # XLA compiles once per shape, which pays only where the shape stays the same.
        steady = (
            tf.is_symbolic_tensor(x)
            and (x if sized_by is None else sized_by).shape.is_fully_defined()
        )

        def apply(values: tf.Tensor) -> tf.Tensor:
            function = _compiled_drop if steady else _drop
            return function(tf.convert_to_tensor(values), key, tf.constant(self.rate, tf.float64))

        return tf.ensure_shape(tf.custom_gradient(lambda x: (apply(x), apply))(x), x.shape)

    def compute_output_spec(self, inputs: keras.KerasTensor, training: bool = False) -> Any:
        return keras.KerasTensor(inputs.shape, self.compute_dtype, sparse=inputs.sparse)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "rate": self.rate, "seed": self.seed}


def _drop(x: tf.Tensor, key: tf.Tensor, rate: tf.Tensor) -> tf.Tensor:
    xor, shift = tf.bitwise.bitwise_xor, tf.bitwise.right_shift
    bits = tf.cast(tf.range(tf.size(x, tf.int64)), tf.uint32) + key[0]
    # The multipliers of MurmurHash3's finaliser, for three rounds.
    bits = xor(bits * 0x85EBCA6B, key[1])
    bits = xor(bits, shift(bits, 16)) * 0x85EBCA6B
    bits = xor(bits, shift(bits, 13)) * 0xC2B2AE35
    kept = tf.reshape(bits >= tf.cast(rate * 2**32, tf.uint32), tf.shape(x))
    return tf.where(kept, x * tf.cast(1 / (1 - rate), x.dtype), tf.zeros([], x.dtype))


_compiled_drop = tf.function(_drop, jit_compile=True, autograph=False)
