"""What a method builds its network from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import keras

from tfgrl import checks
from tfgrl.graph import Graph, Labels


@dataclass(frozen=True)
class Blueprint:
    """The symbolic inputs of a network, and what its method may know.

    Attributes:
        features: The scaled features.
        adjacency: The adjacency input.
        graph: The graph, without its test labels.
        pretrain: Trains another method on the same task, and returns its Keras model.
        findings: What the report shows of the trained layers: for each title, a function that
            returns named numbers.
    """

    features: keras.KerasTensor
    adjacency: tuple[keras.KerasTensor, keras.KerasTensor]
    graph: Graph
    pretrain: Callable[["Method"], keras.Model]
    findings: dict[str, Callable[[], Mapping[str, float]]] = field(default_factory=dict)

    @property
    def labels(self) -> Labels:
        assert self.graph.labels is not None
        return self.graph.labels

    @property
    def outputs(self) -> int:
        """The number of logits per node."""
        return len(self.labels.names)


Method = Callable[[Blueprint], Any]


def l2_penalty(strength: float) -> keras.Regularizer | None:
    """Adds `strength · ΣW²` to the loss; a paper's weight decay c is a strength of c/2."""
    return keras.regularizers.L2(strength) if checks.number("l2", strength) else None
