"""Bringing raw features to a scale that trains well."""

from typing import Any

import keras
import numpy as np
import scipy.sparse as sp
import tensorflow as tf

from tfgrl import checks
from tfgrl.layers.graph_layer import register
from tfgrl.linalg import Matrix, matmul, with_values
from tfgrl.linalg.reuse import once

SCALINGS = ("standard", "l1", "l2", "binary", "none")


@register
class FeatureScaling(keras.layers.Layer):
    """Scales dense or sparse features; sparse ones stay sparse.

    >>> FeatureScaling("l1")(tf.constant([[1.0, 3.0], [0.0, 0.0]])).numpy().tolist()
    [[0.25, 0.75], [0.0, 0.0]]

    Args:
        scaling: `l1` or `l2` scales each row to norm 1, and leaves a row of zeros as it is.
            `binary` puts 1 for each non-zero. `standard` needs `adapt`: it gives a column mean 0
            and variance 1 or, if the column is mostly zero, its non-zeros a mean square of 1.
    """

    def __init__(self, scaling: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.scaling = checks.choice("scaling", scaling, SCALINGS)
        self.supports_jit = False

    def build(self, input_shape: Any) -> None:
        if self.scaling == "standard":
            self.shift = self.add_weight(input_shape[-1:], "zeros", name="shift", trainable=False)
            self.scale = self.add_weight(input_shape[-1:], "ones", name="scale", trainable=False)

    def adapt(self, features: np.ndarray | sp.csr_array) -> None:
        """Stores the column statistics that `standard` uses."""
        if not self.built:
            self.build(features.shape)
        if self.scaling != "standard":
            return
        features = features.astype(np.float64)
        filled = (features != 0).sum(axis=0)
        centred = filled > features.shape[0] / 2
        shift = np.where(centred, features.mean(axis=0), 0)
        spread = np.sqrt((features**2).sum(axis=0) / np.maximum(filled, 1))
        columns: Any = features[:, centred]
        spread[centred] = (columns.toarray() if sp.issparse(columns) else columns).std(axis=0)
        self.shift.assign(shift)
        self.scale.assign(1 / np.where(spread > 0, spread, 1))

    @tf.autograph.experimental.do_not_convert
    def call(self, inputs: Matrix) -> Matrix:
        return once(inputs, self.path, lambda: self._scaled(inputs))

    def _scaled(self, x: Matrix) -> Matrix:
        if self.scaling == "none":
            return x
        sparse = isinstance(x, tf.SparseTensor)
        if self.scaling == "standard":
            return self._standardized_sparse(x) if sparse else (x - self.shift) * self.scale
        values = x.values if sparse else x
        if self.scaling == "binary":
            values = tf.cast(tf.not_equal(values, 0), x.dtype)
        else:
            sizes = tf.abs(values) if self.scaling == "l1" else tf.square(values)
            ones = tf.ones((x.shape[1], 1), x.dtype)
            totals = matmul(with_values(x, sizes) if sparse else sizes, ones)
            totals = tf.where(totals > 0, totals, 1)
            factors = 1 / totals if self.scaling == "l1" else tf.math.rsqrt(totals)
            if sparse:
                factors = tf.gather(factors[:, 0], once(x.indices, "rows", lambda: x.indices[:, 0]))
            values *= factors
        return with_values(x, values) if sparse else values

    def _standardized_sparse(self, x: tf.SparseTensor) -> tf.SparseTensor:
        centred = tf.where(tf.not_equal(self.shift, 0))[:, 0]
        rows, columns = tf.meshgrid(tf.range(x.dense_shape[0]), centred, indexing="ij")
        indices = tf.reshape(tf.stack([rows, columns], -1), [-1, 2])
        shifts = tf.SparseTensor(indices, -tf.gather(self.shift, indices[:, 1]), x.dense_shape)
        total = tf.sparse.add(tf.sparse.reorder(x), shifts)
        values = total.values * tf.gather(self.scale, total.indices[:, 1])
        result = tf.SparseTensor(total.indices, values, x.dense_shape)
        result.set_shape(x.shape)
        return result

    def compute_output_spec(self, inputs: keras.KerasTensor) -> keras.KerasTensor:
        return keras.KerasTensor(inputs.shape, self.compute_dtype, sparse=inputs.sparse)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "scaling": self.scaling}
