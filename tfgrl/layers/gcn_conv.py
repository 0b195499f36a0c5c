"""Graph convolution."""

from typing import Any

import tensorflow as tf

from tfgrl import checks
from tfgrl.layers.adjacency import NORMALIZATIONS, Adjacency
from tfgrl.layers.graph_layer import KernelLayer, register
from tfgrl.layers.propagation import propagate_and_project
from tfgrl.linalg import Matrix


@register
class GCNConv(KernelLayer):
    """`activation(Â^hops X W + b)` (Kipf and Welling 2017); with more hops, SGC (Wu et al. 2019).

    >>> graph = tfgrl.Graph.from_edges([0, 1, 2], [1, 2, 3])
    >>> GCNConv(8, activation="relu")([tf.ones((4, 5)), graph.adjacency()]).shape
    TensorShape([4, 8])

    Args:
        units: The number of output columns.
        hops: The power of Â.
        normalization: Which of `NORMALIZATIONS` Â is.
        **kwargs: Activation, bias, initializers and regularizers, as in `keras.layers.Dense`.
    """

    hops: int
    normalization: str

    def __init__(
        self, units: int, *, hops: int = 1, normalization: str = "symmetric", **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.units = checks.count("units", units)
        self.hops = checks.count("hops", hops, 0)
        self.normalization = checks.choice("normalization", normalization, NORMALIZATIONS)

    def width(self, features: int) -> int:
        return self.units

    def build_weights(self, features: int) -> None:
        self.kernel = self.add_kernel("kernel", features, self.units)
        self.bias = self.add_bias(self.units)

    def convolve(self, x: Matrix, adjacency: Adjacency, training: bool) -> tf.Tensor:
        matrix = adjacency.normalized(self.normalization)
        z = propagate_and_project(matrix, x, [self.hops], [self.kernel])
        return self.activate(z, self.bias)

    def get_config(self) -> dict[str, Any]:
        own = {"units": self.units, "hops": self.hops, "normalization": self.normalization}
        return {**super().get_config(), **own}
