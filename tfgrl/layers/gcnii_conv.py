"""The layer of GCNII, for deep graph networks."""

from typing import Any

import tensorflow as tf

from tfgrl import checks
from tfgrl.layers.adjacency import Adjacency
from tfgrl.layers.graph_layer import KernelLayer, register


@register
class GCNIIConv(KernelLayer):
    """`activation(((1−α) Â H + α H⁰) ((1−θ) I + θ W))` (Chen et al. 2020).

    It is called on `[[H, H⁰], adjacency]`, both dense and equally wide, and keeps that width.
    With a single matrix, H⁰ is H.

    >>> graph = tfgrl.Graph.from_edges([0, 1, 2], [1, 2, 3])
    >>> first = tf.ones((4, 5))
    >>> GCNIIConv(activation="relu")([[first, first], graph.adjacency()]).shape
    TensorShape([4, 5])

    Args:
        alpha: The share of the initial features H⁰.
        theta: The share of W; the paper gives layer l the value ln(1 + λ/l).
        use_bias: The paper's layer has none.
        **kwargs: Activation, initializers and regularizers, as in `keras.layers.Dense`.
    """

    normalization: str = "symmetric"

    def __init__(
        self, *, alpha: float = 0.1, theta: float = 0.4, use_bias: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(use_bias=use_bias, **kwargs)
        self.alpha = checks.number("alpha", alpha, below=1)
        self.theta = checks.number("theta", theta)

    def build_weights(self, features: int) -> None:
        self.kernel = self.add_kernel("kernel", features, features)
        self.bias = self.add_bias(features)

    def convolve(self, x: Any, adjacency: Adjacency, training: bool) -> tf.Tensor:
        hidden, initial = x if isinstance(x, list | tuple) else (x, x)
        identity = tf.eye(hidden.shape[1], dtype=hidden.dtype)
        mapping = (1 - self.theta) * identity + self.theta * self.kernel
        # 1−α goes on the small matrix, and all layers share the scaled H⁰.
        mixed = adjacency.normalized(self.normalization) @ hidden
        mixed += self.alpha / (1 - self.alpha) * initial
        return self.activate(mixed @ ((1 - self.alpha) * mapping), self.bias)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "alpha": self.alpha, "theta": self.theta}
