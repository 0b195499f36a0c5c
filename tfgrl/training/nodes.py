"""The objective of models that predict something for each node."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import keras
import numpy as np
import scipy.sparse as sp
import tensorflow as tf

from tfgrl import checks
from tfgrl.errors import InputError
from tfgrl.graph import Graph, Labels, Task, tensors
from tfgrl.graph.neighborhood import receptive_field
from tfgrl.layers import GraphLayer, GraphNorm
from tfgrl.training.metrics import Scorer

# Features with a smaller share of non-zeros go through the sparse product.
SPARSE_BELOW = 0.12


@dataclass(frozen=True)
class Consistency:
    """Pulls every node's output under dropout towards its sharpened output without dropout.

    This is the consistency loss of GRAND (Feng et al. 2020), with the previous epoch's validation
    pass as the target. It uses no labels.

    Attributes:
        weight: The weight of the mean squared distance; 0 turns it off.
        temperature: Below 1, the target is sharper than the output.
        ramp: The number of epochs over which the weight rises from 0.
    """

    weight: float = 0.0
    temperature: float = 0.5
    ramp: int = 50

    def __post_init__(self) -> None:
        checks.number("weight", self.weight)
        if not checks.number("temperature", self.temperature):
            raise InputError("`temperature` must be above 0")
        checks.count("ramp", self.ramp)


class Batch(NamedTuple):
    inputs: Any
    rows: tf.Tensor
    labels: tf.Tensor


class NodeObjective:
    """Cross-entropy, or squared error, on the training nodes of a graph.

    `network` maps `[features, adjacency]` to logits, or to logits and further
    `(nodes, k, outputs)` logits that each get a loss of their own. Each pass runs on the part of
    the graph that its nodes depend on.
    """

    def __init__(
        self, network: keras.Model, graph: Graph, scorer: Scorer, consistency: Consistency
    ) -> None:
        assert graph.labels is not None
        if consistency.weight and scorer.task != "classification":
            raise InputError("Consistency.weight must be 0 unless each node has one class")
        self.network, self.scorer, self.consistency = network, scorer, consistency
        self.shift, self.scale = target_scaling(graph.labels.take(graph.labelled("train")))
        reads_all = any(getattr(layer, "trains_on_all_nodes", False) for layer in network.layers)
        hops = None if reads_all or consistency.weight else reach(network)
        whole = model_inputs(graph) if hops is None else None
        self.data = [
            _batch(graph, graph.labels, rows, hops, whole)
            for rows in (graph.labelled("train"), validation_rows(graph))
        ]
        if consistency.weight:
            self.targets = tf.Variable(tf.zeros((graph.num_nodes, len(graph.labels.names))))
            self.epochs = tf.Variable(0.0)

    def loss(self, data: list[Batch]) -> tf.Tensor:
        inputs, rows, labels = data[0]
        logits, *others = tf.nest.flatten(self.network(inputs, training=True))
        terms = [self._fit(labels, tf.gather(logits, rows)), *self.network.losses]
        for other in others:
            repeated = tf.repeat(labels, other.shape[1], axis=0)
            terms.append(
                self._fit(repeated, tf.reshape(tf.gather(other, rows), [-1, other.shape[2]]))
            )
        if self.consistency.weight:
            weight = self.consistency.weight * tf.minimum(self.epochs / self.consistency.ramp, 1)
            distance = 2 * tf.nn.l2_loss(tf.nn.softmax(logits) - self.targets) / logits.shape[0]
            terms.append(weight * distance)
        return tf.reduce_sum(terms)

    def validate(self, data: list[Batch]) -> tuple[tf.Tensor, tf.Tensor]:
        inputs, rows, labels = data[1]
        with _calibrating(self.network):
            logits = tf.nest.flatten(self.network(inputs, training=False))[0]
        if self.consistency.weight:
            self.targets.assign(tf.nn.softmax(logits / self.consistency.temperature))
            self.epochs.assign_add(1)
        logits = tf.gather(logits, rows)
        outputs = output_layer(self.scorer.task, self.shift, self.scale)(logits)
        score = self.scorer.score(labels, outputs, self.scorer.thresholds(labels, outputs))
        # Where the metric is undefined, all epochs tie and the loss decides.
        score = tf.where(tf.math.is_nan(score), tf.zeros_like(score), score)
        return self._fit(labels, logits), self.scorer.sign * tf.cast(score, tf.float32)

    def _fit(self, labels: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
        if self.scorer.task == "classification":
            return tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))
        if self.scorer.task == "multilabel":
            # Summed over the labels, so that a penalty weighs about as it does with one class.
            losses = tf.nn.sigmoid_cross_entropy_with_logits(labels, logits)
            return tf.reduce_mean(tf.reduce_sum(losses, axis=1))
        return tf.reduce_mean(tf.square((labels - self.shift) / self.scale - logits))


def validation_rows(graph: Graph) -> np.ndarray:
    """The validation nodes or, in a graph without any, the training nodes."""
    rows = graph.labelled("validation")
    return rows if len(rows) else graph.labelled("train")


def target_scaling(labels: Labels) -> tuple[np.ndarray, np.ndarray]:
    """The mean and spread of regression targets, which a network sees standardised."""
    values = labels.values.astype(np.float64)
    spread = values.std(axis=0)
    return values.mean(axis=0).astype(np.float32), np.where(spread > 0, spread, 1).astype(
        np.float32
    )


def output_layer(task: Task, shift: np.ndarray, scale: np.ndarray) -> keras.Layer:
    """From logits to probabilities, or to regression targets in their own units."""
    if task == "regression":
        return keras.layers.Rescaling(scale.tolist(), shift.tolist())
    return keras.layers.Activation("softmax" if task == "classification" else "sigmoid")


def reach(network: keras.Model) -> int | None:
    """An upper bound on how many edges away an output reads features; `None` if there is none."""
    hops = [layer.hops for layer in network.layers if isinstance(layer, GraphLayer)]
    return None if None in hops else sum(filter(None, hops))


def model_inputs(graph: Graph) -> list[Any]:
    """`[features, adjacency]`, with the features in the form that is quicker for them."""
    return [_feature_tensor(_features(graph)), graph.adjacency()]


def _features(graph: Graph) -> Any:
    return sp.eye_array(graph.num_nodes, format="csr") if graph.features is None else graph.features


def _feature_tensor(features: Any) -> Any:
    filled = features.nnz if sp.issparse(features) else np.count_nonzero(features)
    sparse = filled < SPARSE_BELOW * features.shape[0] * features.shape[1]
    return (tensors.sparse_tensor if sparse else tensors.dense_tensor)(features)


def _batch(graph: Graph, labels: Labels, rows: np.ndarray, hops: int | None, whole: Any) -> Batch:
    values = tf.constant(labels.values[rows])
    if hops is None:
        return Batch(whole, tf.constant(rows), values)
    nodes, matrix = receptive_field(graph.matrix, rows, hops)
    # The features of the stand-in node reach no output, so any row will do.
    features = _feature_tensor(_features(graph)[np.append(nodes, 0)])
    positions = tf.constant(np.searchsorted(nodes, rows))
    return Batch([features, tensors.adjacency(matrix)], positions, values)


@contextmanager
def _calibrating(network: keras.Model) -> Iterator[None]:
    norms = [layer for layer in network.layers if isinstance(layer, GraphNorm)]
    for norm in norms:
        norm.calibrating = True
    try:
        yield
    finally:
        for norm in norms:
            norm.calibrating = False
