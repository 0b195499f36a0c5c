"""Label propagation."""

from typing import Any

import numpy as np
import tensorflow as tf

from tfgrl import checks
from tfgrl.layers.adjacency import Adjacency
from tfgrl.layers.graph_layer import GraphLayer, register


@register
class LabelPropagation(GraphLayer):
    """Repeats `F ← mean of the neighbours' F`, holding the labelled rows (Zhu et al. 2003).

    The labels are stored in the layer, which ties it to one graph; it reads no features. Each row
    is divided by the share of its walks that met a label. A node that no label reaches gets the
    mean label.

    >>> graph = tfgrl.Graph.from_edges([0, 1], [1, 2])
    >>> layer = LabelPropagation(nodes=3, units=1)
    >>> layer.set_labels([0, 2], [[0.0], [1.0]])
    >>> layer([tf.zeros((3, 1)), graph.adjacency()]).numpy().tolist()
    [[0.0], [0.5], [1.0]]

    Args:
        nodes: The number of nodes in the graph.
        units: The number of label columns.
        steps: The number of repetitions.
    """

    hops = None

    def __init__(self, nodes: int, units: int, *, steps: int = 50, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.nodes = checks.count("nodes", nodes)
        self.units = checks.count("units", units)
        self.steps = checks.count("steps", steps)
        # The last column marks the labelled rows.
        self.labels = self.add_weight((nodes, units + 1), "zeros", name="labels", trainable=False)

    def set_labels(self, rows: Any, values: Any) -> None:
        table = np.zeros(self.labels.shape)
        table[rows, :-1], table[rows, -1] = values, 1
        self.labels.assign(table)

    def width(self, features: int) -> int:
        return self.units

    def convolve(self, x: Any, adjacency: Adjacency, training: bool) -> tf.Tensor:
        matrix, labels = adjacency.normalized("mean"), tf.convert_to_tensor(self.labels)
        free = 1 - tf.gather(labels[:, -1], adjacency.targets)
        matrix = matrix._replace(values=matrix.values * free)
        spread = labels
        for _ in range(self.steps):
            spread = labels + matrix @ spread
        total = tf.reduce_sum(labels, axis=0)
        spread = tf.where(spread[:, -1:] > 0, spread, total)
        return tf.math.divide_no_nan(spread[:, :-1], spread[:, -1:])

    def get_config(self) -> dict[str, Any]:
        own = {"nodes": self.nodes, "units": self.units, "steps": self.steps}
        return {**super().get_config(), **own}
