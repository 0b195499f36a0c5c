"""A trained node classifier."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import keras
import numpy as np
import pandas as pd

from tfgrl.errors import InputError
from tfgrl.graph import Graph
from tfgrl.layers import GraphLayer
from tfgrl.training import History, Scorer
from tfgrl.training.nodes import model_inputs, reach


@dataclass(frozen=True, eq=False)
class Classifier:
    """A Keras model with what it takes to turn its outputs into the user's labels.

    Attributes:
        model: From `[features, adjacency]` to probabilities, or to regression targets.
        names: The class, label or target of each output column.
        scorer: The task and its metric.
        thresholds: One per output column, for `scorer.decide`.
        tied: Whether the model holds something per node, and so fits its training graph only.
        history: The training curves, if anything was trained.
        findings: What the method learned, as named numbers under each title.
    """

    model: keras.Model
    names: tuple[str, ...]
    scorer: Scorer
    thresholds: np.ndarray
    tied: bool
    history: History | None = None
    findings: Mapping[str, Mapping[str, float]] = field(default_factory=dict)

    @property
    def hops(self) -> int | None:
        """The radius of the subgraph on which a node scores as it does on the whole graph."""
        hops = reach(self.model)
        layers = [layer for layer in self.model.layers if isinstance(layer, GraphLayer)]
        # The symmetric normalisation also reads the degrees of the outermost nodes.
        return hops and hops + any(layer.normalization == "symmetric" for layer in layers)

    def predict(self, graph: Graph) -> np.ndarray:
        """The model's output for every node."""
        features, adjacency = model_inputs(graph)
        expected = self.model.inputs[0].shape[1]
        if features.shape[1] != expected or (graph.features is None and not self.tied):
            actual = 0 if graph.features is None else features.shape[1]
            raise InputError(f"the model takes {expected:,} features, but the graph has {actual:,}")
        return self.model([features, adjacency]).numpy()

    def decide(self, outputs: np.ndarray) -> np.ndarray:
        """True for each node's predicted class or labels."""
        return self.scorer.decide(outputs, self.thresholds).numpy() > 0

    def score(self, graph: Graph, split: str, outputs: np.ndarray) -> float | None:
        """The metric of `outputs` on a split, or `None` if it has no labelled node."""
        rows = graph.labelled(split)
        if not len(rows):
            return None
        labels, outputs, thresholds = self.targets(graph, rows), outputs[rows], self.thresholds
        if self.scorer.task == "classification":
            # Classes that the model never saw get a column of their own that it cannot predict.
            unseen = max(labels.max() + 1 - len(self.names), 0)
            outputs = np.pad(outputs, [(0, 0), (0, unseen)])
            thresholds = np.pad(thresholds, (0, unseen), constant_values=1)
        return float(self.scorer.score(labels, outputs, thresholds))

    def targets(self, graph: Graph, rows: np.ndarray) -> np.ndarray:
        """The labels of `rows`, with classes numbered as in `all_names`."""
        assert graph.labels is not None
        values = graph.labels.values[rows]
        if self.scorer.task != "classification":
            return values
        return pd.Index(self.all_names(graph)).get_indexer(graph.labels.names)[values]

    def all_names(self, graph: Graph) -> list[str]:
        """The model's `names`, then any other classes of the graph."""
        return list(dict.fromkeys(self.names + (graph.labels.names if graph.labels else ())))
