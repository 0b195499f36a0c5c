"""Batch normalisation over all nodes of a graph."""

from typing import Any

import keras
import tensorflow as tf

from tfgrl.layers.graph_layer import register


@register
class GraphNorm(keras.layers.Layer):
    """Standardises each column over the nodes and adds a learned offset, as MixHop's code does.

    That code takes the current graph's statistics at evaluation too, which would make a node's
    score depend on the rest of the request. This layer stores the statistics of its last training
    or `calibrating` call. The training loop calibrates it on the whole graph without dropout.

    >>> GraphNorm()(tf.ones((4, 5)), training=True).shape
    TensorShape([4, 5])
    """

    calibrating = False
    trains_on_all_nodes = True

    def build(self, input_shape: Any) -> None:
        shape = input_shape[-1:]
        self.offset = self.add_weight(shape, "zeros", name="offset")
        self.mean = self.add_weight(shape, "zeros", name="mean", trainable=False)
        self.scale = self.add_weight(shape, "ones", name="scale", trainable=False)

    def call(self, inputs: tf.Tensor, training: bool = False) -> tf.Tensor:
        if not (self.trainable and (training or self.calibrating)):
            return tf.nn.bias_add(tf.nn.bias_add(inputs, -self.mean) * self.scale, self.offset)
        mean = tf.reduce_mean(inputs, axis=0)
        centred = tf.nn.bias_add(inputs, -mean)
        scale = tf.math.rsqrt(tf.reduce_mean(tf.square(centred), axis=0) + 1e-3)
        self.mean.assign(mean)
        self.scale.assign(scale)
        return tf.nn.bias_add(centred * scale, self.offset)

    def compute_output_shape(self, input_shape: Any) -> Any:
        return input_shape
