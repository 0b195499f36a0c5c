"""What a method builds its network from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import keras

from tfgrl import checks
from tfgrl.graph import Features, Graph, Labels
from tfgrl.layers import Dropout

PRIOR = 0.07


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
    adjacency: list[keras.KerasTensor]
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

    def dropped_features(self, rate: float | None) -> keras.KerasTensor:
        """The features after dropout: by default 0.5 on word counts, and none on anything else.

        Many words say the same thing, whereas each column of a table may be needed.
        """
        default = 0.5 if are_word_counts(self.graph.features) else 0
        return Dropout(default if rate is None else rate)(self.features)

    def l2_penalty(self, strength: float | None) -> keras.Regularizer | None:
        """Adds `strength · ΣW²` to the loss; a paper's weight decay c is a strength of c/2.

        The default is a fixed prior on the weights, so it fades as training labels increase.
        """
        if strength is None:
            strength = PRIOR / len(self.graph.labelled("train"))
        return keras.regularizers.L2(strength) if checks.number("l2", strength) else None


Method = Callable[[Blueprint], Any]


def are_word_counts(features: Features | None) -> bool:
    """Whether there are many non-negative, mostly zero columns that are not a table's."""
    if features is None or features.shape[1] < 100 or features.min() < 0:
        return False
    words = (features != 0).sum(axis=1)
    if words.mean() > 0.2 * features.shape[1]:
        return False
    # One-hot columns fill every row alike, and a table's numbers outweigh them.
    energy = (features**2).sum(axis=0)
    return bool(words.std() > 0.15 * words.mean() and energy.max() < 0.1 * energy.sum())
