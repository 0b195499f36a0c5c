"""A network of graph networks over powers of the adjacency matrix."""

from collections.abc import Sequence
from typing import Any, Self

import keras
import tensorflow as tf

from tfgrl import checks
from tfgrl.errors import InputError
from tfgrl.layers.adjacency import Adjacency
from tfgrl.layers.dense import Dense
from tfgrl.layers.dropout import Dropout
from tfgrl.layers.graph_layer import GraphLayer, register
from tfgrl.layers.mixhop_output import MixHopOutput
from tfgrl.layers.towers import towers_of
from tfgrl.linalg import Matrix


@register
class NGCN(GraphLayer):
    """Runs copies of a small network on Â⁰, Â¹, … and combines them (Abu-El-Haija et al. 2019).

    `GCNConv` layers give N-GCN, `SAGEConv` layers N-SAGE, and one random-walk `GCNConv` with one
    replica DCNN; these run as one stacked computation. Any other graph layer takes the last hop
    of each power itself, on dense features.

    >>> graph = tfgrl.Graph.from_edges([0, 1, 2], [1, 2, 3])
    >>> tower = [tfgrl.layers.GCNConv(16, activation="relu"), tfgrl.layers.GCNConv(3)]
    >>> layer = NGCN(tower, powers=(0, 1, 2), replicas=2, return_towers=True)
    >>> [tuple(out.shape) for out in layer([tf.ones((4, 5)), graph.adjacency()])]
    [(4, 3), (4, 6, 3)]

    Args:
        layers: The layer or layers of one tower. They are templates: each tower has own weights.
        units: The number of output columns; by default a tower's.
        powers: Rising powers of the adjacency matrix.
        replicas: The number of towers per power.
        head: `fc` is a dense layer on the concatenated towers, `attention` their weighted mean,
            and `None` the concatenation itself.
        dropout: The rate of dropout between the layers of a tower.
        head_dropout: The rate of dropout before the head.
        head_regularizer: The regularizer of the `fc` head's kernel.
        return_towers: Whether to return also `(nodes, towers, width)`, for a loss per tower.
    """

    def __init__(
        self,
        layers: keras.Layer | Sequence[keras.Layer],
        units: int | None = None,
        *,
        powers: Sequence[int] = (0, 1, 2, 3, 4, 5),
        replicas: int = 4,
        head: str | None = "fc",
        dropout: float = 0,
        head_dropout: float = 0,
        head_regularizer: Any = None,
        return_towers: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.templates = list(layers) if isinstance(layers, Sequence) else [layers]
        if not self.templates or not all(isinstance(t, keras.Layer) for t in self.templates):
            raise InputError(f"`layers` must be one or more graph layers, got {layers!r}")
        if any(template.built for template in self.templates):
            raise InputError("`layers` must not be built: the towers do not share their weights")
        self.units = None if units is None else checks.count("units", units)
        self.powers = checks.powers(powers)
        self.replicas = checks.count("replicas", replicas)
        self.head = checks.choice("head", head, ("fc", "attention", None))
        self.dropout = Dropout(dropout, dtype=self.dtype_policy)
        self.head_dropout = Dropout(head_dropout, dtype=self.dtype_policy)
        self.head_regularizer = keras.regularizers.get(head_regularizer)
        self.return_towers = return_towers
        reach = [getattr(template, "hops", None) for template in self.templates]
        known = [max(hops, 1) * self.powers[-1] for hops in reach if hops is not None]
        self.hops = sum(known) if len(known) == len(reach) else None
        self.normalization = "symmetric"

    @property
    def tower_powers(self) -> list[int]:
        """The power of each tower."""
        return [power for power in self.powers for _ in range(self.replicas)]

    def build_weights(self, features: int) -> None:
        self.stages = []
        for template in self.templates:
            self.stages.append(towers_of(template, self.tower_powers, features, self.dtype_policy))
            features = self.stages[-1].units
        joined = features * len(self.tower_powers)
        units = (self.units or features) if self.head == "fc" else features if self.head else joined
        if self.units not in (None, units):
            raise InputError(f"`units` must be {units} with head={self.head!r}, got {self.units}")
        self.combine = (
            Dense(units, kernel_regularizer=self.head_regularizer, dtype=self.dtype_policy)
            if self.head == "fc"
            else MixHopOutput(units, penalty=0, dtype=self.dtype_policy)
            if self.head
            else keras.layers.Identity(dtype=self.dtype_policy)
        )
        self.combine.build((None, joined))

    def compute_output_shape(self, input_shape: Any) -> Any:
        if not self.built:
            self.build(input_shape)
        nodes, towers, width = input_shape[0][0], len(self.tower_powers), self.stages[-1].units
        shape = self.combine.compute_output_shape((nodes, towers * width))
        return [shape, (nodes, towers, width)] if self.return_towers else shape

    def convolve(self, x: Matrix, adjacency: Adjacency, training: bool) -> Any:
        for depth, stage in enumerate(self.stages):
            x = self.dropout(x, training=training) if depth else x
            x = stage.convolve(x, adjacency, training)
        joined = tf.reshape(x, [-1, x.shape[1] * x.shape[2]])
        output = self.combine(self.head_dropout(joined, training=training))
        return [output, x] if self.return_towers else output

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "layers": [keras.layers.serialize(template) for template in self.templates],
            "units": self.units,
            "powers": self.powers,
            "replicas": self.replicas,
            "head": self.head,
            "dropout": self.dropout.rate,
            "head_dropout": self.head_dropout.rate,
            "head_regularizer": keras.regularizers.serialize(self.head_regularizer),
            "return_towers": self.return_towers,
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        layers = [keras.layers.deserialize(layer) for layer in config["layers"]]
        return cls(**{**config, "layers": layers})
