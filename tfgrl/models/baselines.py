"""What a graph network has to beat: features alone, and edges alone."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np

from tfgrl import checks
from tfgrl.layers import Dense, Dropout, LabelPropagation, LaplacianRegularization
from tfgrl.models.blueprint import Blueprint
from tfgrl.training.nodes import target_scaling


def mlp(
    net: Blueprint,
    *,
    hidden: Sequence[int] = (64,),
    input_dropout: float | None = None,
    dropout: float = 0.5,
    l2: float | None = None,
    laplacian: float = 0.0,
) -> Any:
    """A perceptron on the features. `laplacian` penalises logits that differ along an edge."""
    h = net.dropped_features(input_dropout)
    for units in checks.sequence("hidden", hidden):
        layer = Dense(checks.count("hidden", units), "relu", kernel_regularizer=net.l2_penalty(l2))
        h = Dropout(dropout)(layer(h))
    logits = Dense(net.outputs, kernel_regularizer=net.l2_penalty(l2))(h)
    # At strength 0 too, since Keras wants every input to be used.
    return LaplacianRegularization(laplacian)([logits, net.adjacency])


def label_propagation(net: Blueprint, *, steps: int = 50) -> Any:
    """Spreads the training labels along the edges (Zhu et al. 2003); nothing is trained."""
    rows = net.graph.labelled("train")
    labels = net.labels.take(rows)
    layer = LabelPropagation(net.graph.num_nodes, net.outputs, steps=steps)
    spread = layer([net.features, net.adjacency])
    if labels.task == "regression":
        shift, scale = target_scaling(labels)
        layer.set_labels(rows, (labels.values - shift) / scale)
        return spread
    single = labels.task == "classification"
    layer.set_labels(
        rows, labels.values[:, None] == np.arange(net.outputs) if single else labels.values
    )
    spread = keras.ops.clip(spread, 1e-7, 1 - 1e-7)
    return keras.ops.log(spread if single else spread / (1 - spread))
