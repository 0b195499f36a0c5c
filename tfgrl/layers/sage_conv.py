"""GraphSAGE with the mean aggregator."""

from typing import Any

import keras
import tensorflow as tf

from tfgrl import checks
from tfgrl.layers.adjacency import NORMALIZATIONS, Adjacency
from tfgrl.layers.graph_layer import KernelLayer, register
from tfgrl.layers.propagation import propagate_and_project
from tfgrl.linalg import Matrix, matmul


@register
class SAGEConv(KernelLayer):
    """`activation(X W_self + mean of the neighbours' X W + b)` (Hamilton et al. 2017).

    >>> graph = tfgrl.Graph.from_edges([0, 1, 2], [1, 2, 3])
    >>> SAGEConv(8, activation="relu")([tf.ones((4, 5)), graph.adjacency()]).shape
    TensorShape([4, 8])

    Args:
        units: The number of output columns.
        normalization: Which of `NORMALIZATIONS` gathers the neighbours.
        l2_normalize: Whether to scale each output row to length 1.
        **kwargs: Activation, bias, initializers and regularizers, as in `keras.layers.Dense`.
    """

    hops: int
    normalization: str

    def __init__(
        self, units: int, *, normalization: str = "mean", l2_normalize: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.units = checks.count("units", units)
        self.normalization = checks.choice("normalization", normalization, NORMALIZATIONS)
        self.l2_normalize = l2_normalize

    def width(self, features: int) -> int:
        return self.units

    def build_weights(self, features: int) -> None:
        self.kernel = self.add_kernel("kernel", features, self.units)
        self.self_kernel = self.add_kernel("self_kernel", features, self.units)
        self.bias = self.add_bias(self.units)

    def convolve(self, x: Matrix, adjacency: Adjacency, training: bool) -> tf.Tensor:
        matrix = adjacency.normalized(self.normalization)
        if 2 * self.units <= x.shape[1]:
            # One pass over wide features serves both kernels.
            both = matmul(x, tf.concat([self.self_kernel, self.kernel], 1))
            own, messages = tf.split(both, 2, axis=1)
            z = own + matrix @ messages
        else:
            z = matmul(x, self.self_kernel) + propagate_and_project(matrix, x, [1], [self.kernel])
        return self.activate(z, self.bias)

    def activate(self, z: Matrix, bias: keras.Variable | None) -> tf.Tensor:
        z = super().activate(z, bias)
        return tf.math.l2_normalize(z, axis=-1) if self.l2_normalize else z

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "units": self.units,
            "normalization": self.normalization,
            "l2_normalize": self.l2_normalize,
        }
