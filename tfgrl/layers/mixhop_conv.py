"""MixHop's graph convolution."""

from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from tfgrl import checks
from tfgrl.errors import InputError
from tfgrl.layers.adjacency import NORMALIZATIONS, Adjacency
from tfgrl.layers.graph_layer import KernelLayer, register
from tfgrl.layers.propagation import propagate_and_project
from tfgrl.linalg import Matrix


@register
class MixHopConv(KernelLayer):
    """`activation(concat of Â^p X W_p over the powers p)` (Abu-El-Haija et al. 2019).

    >>> graph = tfgrl.Graph.from_edges([0, 1, 2], [1, 2, 3])
    >>> inputs = [tf.ones((4, 5)), graph.adjacency()]
    >>> MixHopConv(8)(inputs).shape, MixHopConv((0, 4, 2), powers=(0, 1, 3))(inputs).shape
    (TensorShape([4, 24]), TensorShape([4, 6]))

    Args:
        units: The number of columns for every power, or one number per power; 0 drops a power.
        powers: Rising powers of Â.
        normalization: Which of `NORMALIZATIONS` Â is.
        share_kernel: Whether all powers use the same W.
        use_bias: The paper's layer has none.
        **kwargs: Activation, initializers and regularizers, as in `keras.layers.Dense`.

    Attributes:
        kernels: W_p for each power that has columns; a single one if it is shared.
    """

    normalization: str

    def __init__(
        self,
        units: int | Sequence[int],
        powers: Sequence[int] = (0, 1, 2),
        *,
        normalization: str = "symmetric",
        share_kernel: bool = False,
        use_bias: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(use_bias=use_bias, **kwargs)
        self.powers = checks.powers(powers)
        widths = units if isinstance(units, Sequence) else [units] * len(self.powers)
        self.units = tuple(checks.count("units", width, 0) for width in widths)
        if len(self.units) != len(self.powers) or not any(self.units):
            raise InputError(f"`units` must give a width for each of {powers}, got {units!r}")
        if share_kernel and len(set(self.units)) > 1:
            raise InputError(f"`share_kernel` needs equal `units`, got {units!r}")
        self.normalization = checks.choice("normalization", normalization, NORMALIZATIONS)
        self.share_kernel = share_kernel
        self.hops = max(self.widths)

    @property
    def widths(self) -> dict[int, int]:
        """The number of columns of each power that has any."""
        return {p: width for p, width in zip(self.powers, self.units, strict=True) if width}

    def width(self, features: int) -> int:
        return sum(self.units)

    def build_weights(self, features: int) -> None:
        widths = list(self.widths.items())[: 1 if self.share_kernel else None]
        self.kernels = [self.add_kernel(f"kernel_{p}", features, width) for p, width in widths]
        self.bias = self.add_bias(sum(self.units))

    def convolve(self, x: Matrix, adjacency: Adjacency, training: bool) -> tf.Tensor:
        kernels = list(self.kernels) * (len(self.powers) if self.share_kernel else 1)
        matrix = adjacency.normalized(self.normalization)
        z = propagate_and_project(matrix, x, list(self.widths), kernels)
        return self.activate(z, self.bias)

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "units": self.units,
            "powers": self.powers,
            "normalization": self.normalization,
            "share_kernel": self.share_kernel,
        }
