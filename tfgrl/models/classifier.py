"""A trained node classifier."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import keras
import numpy as np
import pandas as pd
import scipy.sparse as sp

from tfgrl.errors import InputError
from tfgrl.graph import Graph
from tfgrl.layers import GraphLayer
from tfgrl.training import History, Scorer
from tfgrl.training.nodes import model_inputs, reach

# Marks the target side of a bipartite graph, whose ids the other side may have too.
_TARGET = "\n"


@dataclass(frozen=True, eq=False)
class Classifier:
    """A Keras model with what it takes to turn its outputs into the user's labels.

    Attributes:
        model: From `[features, adjacency]` to probabilities, or to regression targets.
        names: The class, label or target of each output column.
        scorer: The task and its metric.
        thresholds: One per output column, for `scorer.decide`.
        nodes: If the model holds something per node, the `node_keys` of its training graph.
        history: The training curves, if anything was trained.
        findings: What the method learned, as named numbers under each title.
    """

    model: keras.Model
    names: tuple[str, ...]
    scorer: Scorer
    thresholds: np.ndarray
    nodes: Sequence[str] | None
    history: History | None = None
    findings: Mapping[str, Mapping[str, float]] = field(default_factory=dict)

    @property
    def tied(self) -> bool:
        """Whether the model scores only the nodes of its training graph."""
        return self.nodes is not None

    @property
    def hops(self) -> int | None:
        """The radius of the subgraph on which a node scores as it does on the whole graph."""
        hops = reach(self.model)
        layers = [layer for layer in self.model.layers if isinstance(layer, GraphLayer)]
        # The symmetric normalisation also reads the degrees of the outermost nodes.
        return hops and hops + any(layer.normalization == "symmetric" for layer in layers)

    def predict(self, graph: Graph) -> np.ndarray:
        """The model's output for every node. A tied model finds its nodes by their ids."""
        expected = self.model.inputs[0].shape[1]
        if self.nodes is None:
            actual = 0 if graph.features is None else graph.features.shape[1]
            if actual != expected:
                raise InputError(
                    f"the model takes {expected:,} features, but the graph has {actual:,}: give "
                    "the columns and the --features that it was trained with"
                )
            return self.model(model_inputs(graph)).numpy()
        rows, size = _find(self.nodes, graph), len(self.nodes)
        place = sp.eye_array(size, format="csr", dtype=np.float32)[rows]
        # A tied model either has a feature per node or reads none.
        features = sp.eye_array(size, expected, format="csr")
        whole = Graph(
            sp.csr_array(place.T @ graph.matrix @ place), np.arange(size), graph.directed, features
        )
        return self.model(model_inputs(whole)).numpy()[rows]

    def decide(self, outputs: np.ndarray) -> np.ndarray:
        """True for each node's predicted class or labels."""
        return self.scorer.decide(outputs, self._thresholds(outputs)).numpy() > 0

    def top(self, outputs: np.ndarray) -> np.ndarray:
        """The column of each node's predicted class, or of its strongest label."""
        return np.argmax(outputs / self._thresholds(outputs), axis=1)

    def score(self, graph: Graph, split: str, outputs: np.ndarray) -> float | None:
        """The metric of `outputs` on a split; `None` if that has too few labels to define it."""
        labels, outputs = self.compare(graph, split, outputs)
        if not len(labels):
            return None
        score = float(self.scorer.score(labels, outputs, self._thresholds(outputs)))
        return None if np.isnan(score) else score

    def compare(
        self, graph: Graph, split: str, outputs: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The labels and outputs of a split, both over `all_names`."""
        rows, names = graph.labelled(split), pd.Index(self.all_names(graph))
        assert graph.labels is not None
        values, columns = graph.labels.values[rows], names.get_indexer(graph.labels.names)
        outputs = np.pad(outputs[rows], [(0, 0), (0, len(names) - len(self.names))])
        if self.scorer.task == "classification":
            return columns[values], outputs
        labels = np.zeros_like(outputs)
        labels[:, columns] = values
        return labels, outputs

    def all_names(self, graph: Graph) -> list[str]:
        """The model's `names`, then those of the graph that it never saw and never predicts."""
        return list(dict.fromkeys(self.names + (graph.labels.names if graph.labels else ())))

    def _thresholds(self, outputs: np.ndarray) -> np.ndarray:
        return np.pad(self.thresholds, (0, outputs.shape[1] - len(self.names)), constant_values=1)


def node_keys(graph: Graph, sided: bool = True) -> list[str]:
    """A text for each node that no other node of the graph has."""
    keys = graph.ids.astype(np.dtypes.StringDType())
    if sided and graph.is_target is not None:
        keys = np.where(graph.is_target, keys + _TARGET, keys)
    return keys.tolist()


def _find(nodes: Sequence[str], graph: Graph) -> np.ndarray:
    known = pd.Index(nodes)
    sided = graph.is_target is not None and known.str.endswith(_TARGET).any()
    known = known if sided else known.str.removesuffix(_TARGET)
    if not known.is_unique:
        raise InputError("the model's graph has an id on both of its sides: pass --bipartite")
    rows = known.get_indexer(node_keys(graph, sided))
    if (rows < 0).any():
        raise InputError(
            f"node {graph.ids[rows.argmin()]} was not in the training graph, and this model "
            "scores only those: train on the new graph, or with features"
        )
    return rows
